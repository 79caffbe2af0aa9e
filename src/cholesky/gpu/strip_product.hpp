// A warp's product of 32 rows of L with the 32 rows of a strip's diagonal square, on the tensor cores.
#pragma once

#include "backends/gpu/team_rows.hpp"
#include "backends/gpu/tile_product.hpp"

namespace verla::detail::gpu {

/// Its operands go straight from global memory to the registers, two neighbouring rows in a load. So the even and the
/// odd rows of the square make separate factors.
class StripProduct {
 public:
  static constexpr int columns_at_once = 32;
  static constexpr int most_terms = 512;  ///< A longer chain of additions would round away its small terms.

  /// Whether the rows of these matrices can be loaded in pairs. The last may pair with the padding below it.
  static bool suits(const MatrixView<double>& a) {
    return a.row_stride == 1 && a.col_stride % 2 == 0 && a.batch_stride % 2 == 0 &&
           reinterpret_cast<std::uintptr_t>(a.data) % sizeof(Pair) == 0;
  }

  /// For the rows from `top` and from `left`. Beyond the matrix it reads other rows, whose sums mean nothing.
  VERLA_DEVICE StripProduct(const Group& group, const MatrixView<double>& a, int top, int left)
      : group_(group), data_(a.data + lane_of(group) % 4 * a.col_stride), stride_(a.col_stride) {
    const int line = lane_of(group) / 4;
    const int last = static_cast<int>(a.rows - 1) / 2 * 2;
    for_each_from<2>(0, [&](int half) {
      own_[half] = lesser(top + 16 * half + 2 * line, last);
      square_[half] = lesser(left + 16 * half + 2 * (line / 2 + line % 2 * 4), last);
    });
  }

  VERLA_DEVICE void add(int first_column) {
    constexpr int quads = columns_at_once / 4;
    Pair own[quads][2];
    Pair square[quads][2];
    for_each_from<quads>(0, [&](int k) {
      const double* const column = data_ + (first_column + 4 * k) * stride_;
      for_each_from<2>(0, [&](int half) {
        own[k][half] = *reinterpret_cast<const Pair*>(column + own_[half]);
        square[k][half] = *reinterpret_cast<const Pair*>(column + square_[half]);
      });
    });
    for_each_from<quads / 2>(0, [&](int step) {
      const int k = 2 * step;
      for_each_from<2>(0, [&](int p) {
        const WarpTile<double> x{{own[k][p].at[0], own[k + 1][p].at[0]}, {own[k][p].at[1], own[k + 1][p].at[1]}};
        for_each_from<4>(0, [&](int q) {
          add_tile_product(group_, sums_[p][q], x, {{square[k][q / 2].at[q % 2], square[k + 1][q / 2].at[q % 2]}});
        });
      });
    });
  }

  /// Takes the sums from entry(i, j) of a 32×32 block, and starts again from zero.
  template <class Entry>
  VERLA_DEVICE void subtract_from(Entry entry) {
    const int lane = lane_of(group_);
    const auto place = [&](int k) -> double& {
      return entry(k / 16 * 16 + lane / 4 * 2 + k % 2, k / 8 % 2 * 16 + 2 * (lane % 4 + k / 2 % 2 * 4) + k / 4 % 2);
    };
    const auto sum = [&](int k) -> double& { return sums_[k / 16][k / 4 % 4][k % 2][k / 2 % 2]; };
    for_each_from<32>(0, [&](int k) { sum(k) = place(k) - sum(k); });  // all loads go out before any store
    for_each_from<32>(0, [&](int k) {
      place(k) = sum(k);
      sum(k) = 0;
    });
  }

 private:
  using Pair = TileFactor;

  Group group_;
  const double* data_;
  Index stride_;
  int own_[2];
  int square_[2];
  WarpTile<double> sums_[2][4] = {};
};

}  // namespace verla::detail::gpu
