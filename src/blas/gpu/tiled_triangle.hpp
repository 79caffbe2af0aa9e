// A lower triangle of float64 in a group's shared memory, and substitution with it, with the products on tensor cores.
#pragma once

#include "backends/gpu/team_rows.hpp"
#include "backends/gpu/tile_product.hpp"
#include "blas/tuning.hpp"
#include "numerics/quotient.hpp"

namespace verla::detail::gpu {

/// A lane's entries of its warp's 16 right-hand sides. They lie transposed, in tiles of eight unknowns.
class TiledSides {
 public:
  static constexpr int count = 16;
  static constexpr int edge = 8;

  VERLA_DEVICE TiledSides(const Group& group, const MatrixView<double>& b, Index left)
      : down_(4 * b.row_stride), across_(count / 2 * b.col_stride) {
    const int i = lane_of(group) % 4;
    const Index side = left + lane_of(group) / 4;
    first_ = b.data + i * b.row_stride + side * b.col_stride;
    for_each_from<2>(0, [&](int h) { rows_[h] = side + h * count / 2 < b.cols ? static_cast<int>(b.rows) - i : 0; });
  }

  VERLA_DEVICE void load(int tile, WarpTile<double>& x) const {
    for_each(tile, [&](int h, int e, bool exists, const double* at) { x[h][e] = exists ? *at : 0; });
  }

  VERLA_DEVICE void store(int tile, const WarpTile<double>& x) const {
    for_each(tile, [&](int h, int e, bool exists, double* at) {
      if (exists) *at = x[h][e];
    });
  }

  VERLA_DEVICE void ask_for(int tile) const {
    for_each(tile, [&](int /*h*/, int /*e*/, bool exists, const double* at) {
      if (exists) prefetch(at);
    });
  }

 private:
  template <class Visit>
  VERLA_DEVICE void for_each(int tile, Visit visit) const {
    for_each_from<4>(0, [&](int k) {
      const int step = 2 * tile + k % 2;
      visit(k / 2, k % 2, 4 * step < rows_[k / 2], first_ + step * down_ + k / 2 * across_);
    });
  }

  double* first_;
  Index down_;
  Index across_;
  int rows_[2];  // from the first entry on, in each of the lane's two sides
};

/// It lies in squares of eight, each transposed and laid out as the factor of a product. The identity pads it.
/// Substitution goes by halves, so that few registers are held during the solves.
template <int Warps>
class TiledTriangle {
 public:
  static constexpr int edge = TiledSides::edge;
  static constexpr int tiles = max_tiled_substitution_order / edge;
  static constexpr int half = tiles / 2;

  /// The whole group calls this, and then publishes the triangle with a barrier.
  VERLA_DEVICE void load(const Group& group, const MatrixView<const double>& a, bool unit_diagonal) {
    constexpr int first_burst = 11;  // rows of squares; both bursts are then about as long
    const int i = group.thread();
    const double pivot = i < a.rows && !unit_diagonal ? a(i, i) : 1;
    load_rows<0, first_burst>(group, a, unit_diagonal);
    if (a.rows > Index{first_burst} * edge) load_rows<first_burst, tiles>(group, a, unit_diagonal);
    if (i < max_tiled_substitution_order) inverses_[i] = magnitude(pivot) < 0x1p500 ? plain_reciprocal(pivot) : NAN;
  }

  /// A warp replaces its sides with their solutions.
  VERLA_DEVICE void solve(const Group& group, int order, const TiledSides& sides) {
    WarpTile<double> x[half];
    for_each_from<half>(0, [&](int t) { sides.load(t, x[t]); });
    VERLA_ROLLED
    for (int first = 0;; first = half) {
      solve_half(group, order, first, sides, x);
      if (first > 0 || order <= half * edge) return;
      WarpTile<double> later[half];
      for_each_from<half>(0, [&](int t) { sides.load(half + t, later[t]); });
      for_entries<half, half / 2>(0, divide_up(order, edge) - half, [&](int t) {
        for_each_from<half>(
            0, [&](int s) { add_tile_product(group, later[t], x[s], squares_[place(half + t, s)][lane_of(group)]); });
      });
      memcpy(x, later, sizeof(x));
    }
  }

 private:
  using Square = TileFactor[warp_size];

  /// A tile, skewed so that neither its owners nor its solvers share banks.
  struct Room {
    double entries[edge * TiledSides::count];

    VERLA_DEVICE double& at(int i, int side) { return entries[i * TiledSides::count + (side ^ i % 4 * 4)]; }
  };

  static constexpr int in_half = half * (half + 1) / 2;

  /// The triangles of the two halves come first, and then the block between them, each row after row.
  VERLA_DEVICE static int place(int row, int col) {
    if (row >= half && col < half) return 2 * in_half + (row - half) * half + col;
    return (row < half ? col : in_half + col - half) + row % half * (row % half + 1) / 2;
  }

  VERLA_DEVICE static double entry(const Square& square, int i, int j) {
    return square[factor_slot(j, i) / 2].at[factor_slot(j, i) % 2];
  }

  /// Warps take turns along each row of squares. All loads go out before the first is used.
  template <int First, int End>
  VERLA_DEVICE void load_rows(const Group& group, const MatrixView<const double>& a, bool unit_diagonal) {
    const int lane = lane_of(group);
    const int top = lane / 8 + lane / 4 % 2 * 4;
    const int left = warp_of(group) % Warps * edge + lane % 4;
    const double* const corner = a.data + top * a.row_stride + left * a.col_stride;
    const auto for_each_square = [&](auto visit) {
      for_each_from<End>(First, [&](int row) {
        for_each_from<tiles / Warps>(0, [&](int turn) {
          if (turn * Warps <= row) visit(row, turn);
        });
      });
    };
    const int rows = static_cast<int>(a.rows) - top;
    TileFactor loaded[End][tiles / Warps];
    for_each_square([&](int row, int turn) {
      const double* const at = corner + (row * a.row_stride + turn * Warps * a.col_stride) * edge;
      for_each_from<2>(0, [&](int e) {
        const int below = row >= (turn + 1) * Warps ? 1 : top - left + (row - turn * Warps) * edge - 4 * e;
        double& entry = loaded[row][turn].at[e] = below == 0 ? 1 : 0;
        if (row * edge < rows && below >= int{unit_diagonal}) entry = at[4 * e * a.col_stride];
      });
    });
    group.sync_warp();  // or the compiler would move each store up to its load
    for_each_square([&](int row, int turn) {
      if (row >= (turn + 1) * Warps || turn * Warps + warp_of(group) <= row)
        squares_[place(row, turn * Warps) + warp_of(group)][lane] = loaded[row][turn];
    });
  }

  /// Leaves minus the solution in x.
  VERLA_DEVICE void solve_half(const Group& group, int order, int first, const TiledSides& sides,
                               WarpTile<double> (&x)[half]) {
    const Square* const squares = squares_ + first / half * in_half;
    VERLA_UNROLL
    for (int s = 0; s < half; ++s) {
      if ((first + s) * edge >= order) break;
      solve_tile(group, squares[place(s, s)], inverses_ + (first + s) * edge, rooms_[warp_of(group)], x[s]);
      sides.store(first + s, x[s]);
      for_each_from<4>(0, [&](int k) { x[s][k / 2][k % 2] = -x[s][k / 2][k % 2]; });
      for_each_from<half>(s + 1,
                          [&](int t) { add_tile_product(group, x[t], x[s], squares[place(t, s)][lane_of(group)]); });
    }
  }

  /// A lane for each side solves. The barriers publish the tile, and then its solution.
  VERLA_DEVICE static void solve_tile(const Group& group, const Square& square, const double* inverses, Room& room,
                                      WarpTile<double>& x) {
    const int lane = lane_of(group);
    const auto own = [&](int k) -> double& { return room.at(lane % 4 + k % 2 * 4, lane / 4 + k / 2 * 8); };
    for_each_from<4>(0, [&](int k) { own(k) = x[k / 2][k % 2]; });
    group.sync_warp();
    if (lane < TiledSides::count && !solve_quickly(square, inverses, room, lane)) solve_with_care(square, room, lane);
    group.sync_warp();
    for_each_from<4>(0, [&](int k) { x[k / 2][k % 2] = own(k); });
  }

  /// A quotient is a product and its correction, which wait less long. Near the ends of the range that fails.
  VERLA_DEVICE static bool solve_quickly(const Square& square, const double* inverses, Room& room, int side) {
    double y[edge] = {};
    for_each_from<edge>(0, [&](int i) {
      double rest = room.at(i, side);
      for_each_from<edge>(0, [&](int k) {
        if (k < i) rest -= entry(square, i, k) * y[k];
      });
      const double estimate = rest * inverses[i];
      y[i] = fma(fma(-estimate, entry(square, i, i), rest), inverses[i], estimate);
    });
    if (!is_finite(y[edge - 1])) return false;  // it has a term from each of the others
    for_each_from<edge>(0, [&](int i) { room.at(i, side) = y[i]; });
    return true;
  }

  VERLA_DEVICE static void solve_with_care(const Square& square, Room& room, int side) {
    VERLA_ROLLED
    for (int i = 0; i < edge; ++i) {
      double rest = room.at(i, side);
      VERLA_ROLLED
      for (int k = 0; k < i; ++k) rest -= entry(square, i, k) * room.at(k, side);
      room.at(i, side) = rest / entry(square, i, i);
    }
  }

  Square squares_[tiles * (tiles + 1) / 2];
  double inverses_[max_tiled_substitution_order];
  Room rooms_[Warps];
};

}  // namespace verla::detail::gpu
