// Forward substitution for many right-hand sides of float64, with the products on tensor cores.
#pragma once

#include "backends/gpu/team_rows.hpp"
#include "backends/gpu/tile_product.hpp"
#include "blas/jobs.hpp"
#include "numerics/quotient.hpp"

namespace verla::detail::gpu {

/// A warp owns 16 right-hand sides, and waits for no other. It holds them transposed, in tiles of eight unknowns. Four
/// lanes solve for those of the first tile, and each later tile takes their product and moves up by one.
class SubstituteTiles {
 public:
  static constexpr int sides = 16;
  static constexpr int most_unknowns = 128;
  static constexpr int resident_groups = 2;

  SubstituteForward<double> job;

  VERLA_DEVICE void operator()(const Group& group, Index member, Index item) const {
    const MatrixView<const double> a = job.a.view.member(member);
    const MatrixView<double> b = job.b.member(member);
    const auto order = static_cast<int>(a.rows);
    const int lane = lane_of(group);
    const Index side = item * sides + lane / 4;
    const Sides own{b.data + lane % 4 * b.row_stride + side * b.col_stride,
                    order - lane % 4,
                    {side < b.cols, side + sides / 2 < b.cols}};

    WarpTile<double> x[tiles];
    for_each_from<tiles>(0, [&](int t) {
      for_entries_of(own, t * edge, x[t], [](double& held, bool exists, double* at) { held = exists ? *at : 0; });
    });
    Diagonal next = diagonal_at(lane % 4, a, 0);
    VERLA_ROLLED
    for (int first = 0; first < order; first += edge) {
      TileFactor below[tiles - 1];
      load_below(lane, a, first, below);
      const Diagonal diagonal = next;
      next = diagonal_at(lane % 4, a, first + edge);
      solve(group, diagonal, x[0]);
      for_entries_of(own, first, x[0], [](double held, bool exists, double* at) {
        if (exists) *at = held;
      });
      const WarpTile<double> minus = {{-x[0][0][0], -x[0][0][1]}, {-x[0][1][0], -x[0][1][1]}};
      for_entries<tiles, 4>(0, (order - first + edge - 1) / edge, [&](int t) {
        if (t == 0) return;
        add_tile_product(group, x[t], minus, below[t - 1]);
        memcpy(&x[t - 1], &x[t], sizeof(x[t]));
      });
    }
  }

 private:
  static constexpr int edge = 8;
  static constexpr int tiles = most_unknowns / edge;

  /// A lane's first entry, the rows from there on, and whether each of its two sides exists.
  struct Sides {
    double* first;
    int rows;
    bool exist[2];
  };

  /// The rows of a lane's two unknowns in a triangle of eight, with zeros from the diagonal on.
  struct Diagonal {
    double pivots[2];
    double early[3];
    double late[7];
  };

  template <class Visit>
  VERLA_DEVICE void for_entries_of(const Sides& own, int first, WarpTile<double>& tile, Visit visit) const {
    for_each_from<4>(0, [&](int k) {
      const int i = first + k % 2 * 4;
      visit(tile[k / 2][k % 2], own.exist[k / 2] && i < own.rows,
            own.first + (i * job.b.row_stride + k / 2 * (sides / 2) * job.b.col_stride));
    });
  }

  [[nodiscard]] VERLA_DEVICE Diagonal diagonal_at(int own, const MatrixView<const double>& a, int first) const {
    const auto entry = [&](int i, int k, bool wanted, double otherwise) {
      return wanted && first + i < static_cast<int>(a.rows) ? a(first + i, first + k) : otherwise;
    };
    Diagonal found;
    for_each_from<2>(0, [&](int e) { found.pivots[e] = entry(own + 4 * e, own + 4 * e, !job.unit_diagonal, 1); });
    for_each_from<3>(0, [&](int k) { found.early[k] = entry(own, k, k < own, 0); });
    for_each_from<7>(0, [&](int k) { found.late[k] = entry(own + 4, k, k < own + 4, 0); });
    return found;
  }

  /// The transposes of the squares below that triangle, as factor_slot lays them out.
  VERLA_DEVICE static void load_below(int lane, const MatrixView<const double>& a, int first,
                                      TileFactor (&below)[tiles - 1]) {
    const int row = first + edge + lane / 8 + lane / 4 % 2 * 4;
    const double* at = a.data + row * a.row_stride + (first + lane % 4) * a.col_stride;
    for_each_from<tiles - 1>(0, [&](int t) {
      const bool exists = row + t * edge < static_cast<int>(a.rows);
      below[t] = {{exists ? at[0] : 0, exists ? at[4 * a.col_stride] : 0}};
      at += edge * a.row_stride;
    });
  }

  /// A quotient by a pivot far from the ends of the range is a product and its correction, which wait less long.
  VERLA_DEVICE static void solve(const Group& group, const Diagonal& d, WarpTile<double>& x) {
    const auto is_tame = [](double pivot) { return 0x1p-500 < magnitude(pivot) && magnitude(pivot) < 0x1p500; };
    const double inverses[2] = {plain_reciprocal(d.pivots[0]), plain_reciprocal(d.pivots[1])};
    if (group.ballot(!is_tame(d.pivots[0]) || !is_tame(d.pivots[1])) != 0)
      return eliminate(group, d, x, [&](double y, int e) { return y / d.pivots[e]; });
    eliminate(group, d, x, [&](double y, int e) {
      const double estimate = y * inverses[e];
      return is_finite(estimate) ? fma(fma(-estimate, d.pivots[e], y), inverses[e], estimate) : estimate;
    });
  }

  template <class Divide>
  VERLA_DEVICE static void eliminate(const Group& group, const Diagonal& d, WarpTile<double>& x, Divide divide) {
    const Team<4> team(group);
    for_each_from<edge>(0, [&](int k) {
      for_each_from<2>(0, [&](int h) {
        const double solved = team.from(k % 4, divide(x[h][k / 4], k / 4));
        if (k < 3 && k < team.lane()) x[h][0] -= d.early[k % 3] * solved;
        if (k < 7 && k < team.lane() + 4) x[h][1] -= d.late[k % 7] * solved;
        if (k % 4 == team.lane()) x[h][k / 4] = solved;
      });
    });
  }
};

}  // namespace verla::detail::gpu
