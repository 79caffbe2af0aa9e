// Forward substitution for many right-hand sides of float64, with the products on tensor cores.
#pragma once

#include "backends/gpu/team_rows.hpp"
#include "backends/gpu/tile_product.hpp"
#include "blas/jobs.hpp"
#include "blas/tuning.hpp"
#include "numerics/quotient.hpp"

namespace verla::detail::gpu {

/// A warp owns 16 right-hand sides, and holds them transposed, in tiles of eight unknowns. A lane for each side solves
/// for those of the first tile, and each later tile takes their product and moves up by one. The group's barrier
/// publishes the triangle, column after column of squares, each laid out as the factor of a product.
class SubstituteTiles {
 public:
  static constexpr int warps = 4;
  static constexpr int threads = warps * warp_size;
  static constexpr int resident_groups = 3;
  static constexpr int sides = 16;

  SubstituteForward<double> job;

  [[nodiscard]] VERLA_INLINE int strips() const {
    return static_cast<int>(divide_up(job.b.cols, Index{warps} * sides));
  }

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    const int member = static_cast<int>(group.index()) / strips();
    const int lane = lane_of(group);
    const auto order = static_cast<int>(job.b.rows);
    const int live = (order + edge - 1) / edge;
    static_assert(sizeof(Memory) == tiled_substitution_bytes && threads == max_tiled_substitution_order);
    Memory& memory = *reinterpret_cast<Memory*>(shared);
    TileFactor* squares = memory.squares;
    const int i = group.thread();
    const double pivot = i < order && !job.unit_diagonal ? job.a.view.member(member)(i, i) : 1;
    for (int column = warp_of(group); column < live; column += warps)
      stage(lane, job.a.view.member(member), column, squares + column * (2 * tiles + 1 - column) / 2 * warp_size);

    const Index left = (static_cast<int>(group.index()) % strips() * warps + warp_of(group)) * Index{sides};
    const Index side = left + lane / 4;
    const Sides own{job.b.member(member).data + lane % 4 * job.b.row_stride + side * job.b.col_stride,
                    {side < job.b.cols ? order - lane % 4 : 0, side + sides / 2 < job.b.cols ? order - lane % 4 : 0}};
    WarpTile<double> x[tiles];
    for_each_from<tiles>(0, [&](int t) {
      for_entries_of(own, t * edge, x[t], [](double& held, bool exists, double* at) { held = exists ? *at : 0; });
    });
    memory.inverses[i] = magnitude(pivot) < 0x1p500 ? plain_reciprocal(pivot) : NAN;
    group.sync();
    VERLA_ROLLED
    for (int column = 0; column < live && left < job.b.cols; squares += (tiles - column) * warp_size, ++column) {
      solve(group, reinterpret_cast<const double*>(squares), memory.inverses + column * edge,
            memory.rooms[warp_of(group)], x[0]);
      for_entries_of(own, column * edge, x[0], [](double held, bool exists, double* at) {
        if (exists) *at = held;
      });
      const WarpTile<double> minus = {{-x[0][0][0], -x[0][0][1]}, {-x[0][1][0], -x[0][1][1]}};
      for_entries<tiles, 4>(0, live - column, [&](int t) {
        if (t == 0) return;
        add_tile_product(group, x[t], minus, squares[lesser(t, tiles - 1 - column) * warp_size + lane]);
        for_each_from<4>(0, [&](int k) { x[t - 1][k / 2][k % 2] = x[t][k / 2][k % 2]; });
      });
    }
  }

 private:
  static constexpr int edge = 8;
  static constexpr int tiles = max_tiled_substitution_order / edge;

  /// A tile, skewed so that neither its owners nor its solvers share banks.
  struct Room {
    double entries[edge * sides];

    VERLA_DEVICE double& at(int i, int side) { return entries[i * sides + (side ^ i % 4 * 4)]; }
  };

  struct Memory {
    TileFactor squares[tiles * (tiles + 1) / 2 * warp_size];
    double inverses[max_tiled_substitution_order];
    Room rooms[warps];
  };

  /// A lane's first entry, and the rows from there on in each of its two sides.
  struct Sides {
    double* first;
    int rows[2];
  };

  template <class Visit>
  VERLA_DEVICE void for_entries_of(const Sides& own, int first, WarpTile<double>& tile, Visit visit) const {
    for_each_from<4>(0, [&](int k) {
      const int i = first + k % 2 * 4;
      visit(tile[k / 2][k % 2], i < own.rows[k / 2],
            own.first + (i * job.b.row_stride + k / 2 * (sides / 2) * job.b.col_stride));
    });
  }

  /// The transposes of a column's squares. The identity pads them.
  VERLA_DEVICE void stage(int lane, const MatrixView<const double>& a, int column, TileFactor* to) const {
    const int top = column * edge + lane / 8 + lane / 4 % 2 * 4;
    const int left = column * edge + lane % 4;
    const double* at = a.data + top * a.row_stride + left * a.col_stride;
    TileFactor loaded[tiles];
    for_each_from<tiles>(0, [&](int t) {
      for_each_from<2>(0, [&](int e) {
        const int below = t > 0 ? 1 : top - left - 4 * e;
        const bool is_read = top + t * edge < static_cast<int>(a.rows) && below >= (job.unit_diagonal ? 1 : 0);
        loaded[t].at[e] = is_read ? at[e * 4 * a.col_stride] : below == 0 ? 1 : 0;
      });
      at += edge * a.row_stride;
    });
    for_each_from<tiles>(0, [&](int t) {
      if (column + t < tiles) to[t * warp_size + lane] = loaded[t];
    });
  }

  /// The barriers publish the tile, and then its solution.
  VERLA_DEVICE static void solve(const Group& group, const double* square, const double* inverses, Room& room,
                                 WarpTile<double>& x) {
    const int lane = lane_of(group);
    const auto own = [&](int k) -> double& { return room.at(lane % 4 + k % 2 * 4, lane / 4 + k / 2 * 8); };
    for_each_from<4>(0, [&](int k) { own(k) = x[k / 2][k % 2]; });
    group.sync_warp();
    if (lane < sides && !solve_quickly(square, inverses, room, lane)) solve_with_care(square, room, lane);
    group.sync_warp();
    for_each_from<4>(0, [&](int k) { x[k / 2][k % 2] = own(k); });
  }

  /// A quotient is a product and its correction, which wait less long. Near the ends of the range that fails.
  VERLA_DEVICE static bool solve_quickly(const double* square, const double* inverses, Room& room, int side) {
    double y[edge] = {};
    for_each_from<edge>(0, [&](int i) {
      double rest = room.at(i, side);
      for_each_from<edge>(0, [&](int k) {
        if (k < i) rest -= square[factor_slot(k, i)] * y[k];
      });
      const double estimate = rest * inverses[i];
      y[i] = fma(fma(-estimate, square[factor_slot(i, i)], rest), inverses[i], estimate);
    });
    if (!is_finite(y[edge - 1])) return false;  // it has a term from each of the others
    for_each_from<edge>(0, [&](int i) { room.at(i, side) = y[i]; });
    return true;
  }

  VERLA_DEVICE static void solve_with_care(const double* square, Room& room, int side) {
    VERLA_ROLLED
    for (int i = 0; i < edge; ++i) {
      double rest = room.at(i, side);
      VERLA_ROLLED
      for (int k = 0; k < i; ++k) rest -= square[factor_slot(k, i)] * room.at(k, side);
      room.at(i, side) = rest / square[factor_slot(i, i)];
    }
  }
};

}  // namespace verla::detail::gpu
