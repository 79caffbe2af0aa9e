// A warp's product of a 16×8 tile by an 8×8 factor in double precision, as tensor cores do it.
#pragma once

#include "backends/gpu/work_group.hpp"

namespace verla::detail::gpu {

/// Lane l holds entry (l / 4 + 8·h, l % 4 + 4·e) of a tile at [h][e].
template <class R>
using WarpTile = R[2][2];

/// A lane's two entries of a factor.
struct alignas(16) TileFactor {
  double at[2];
};

/// Where entry (i, j) of a factor lies among the 64 numbers of a warp's TileFactors.
VERLA_DEVICE int factor_slot(int i, int j) { return j % 4 * 16 + j / 4 * 8 + i % 4 * 2 + i / 4; }

/// sum += x·m
template <class R>
VERLA_DEVICE void add_tile_product(const Group& group, WarpTile<R>& sum, const WarpTile<R>& x, const TileFactor& m) {
  if constexpr (has_tile_product) {
    tile_product(sum, x, m.at);
  } else {
    const int lane = lane_of(group);
    VERLA_ROLLED
    for (int i = 0; i < 4; ++i) {
      const TileFactor rows[2] = {group.shuffle(TileFactor{{x[0][0], x[0][1]}}, lane / 4 * 4 + i),
                                  group.shuffle(TileFactor{{x[1][0], x[1][1]}}, lane / 4 * 4 + i)};
      VERLA_UNROLL
      for (int e = 0; e < 2; ++e) {
        const TileFactor column = group.shuffle(m, factor_slot(i, lane % 4 + 4 * e) / 2);
        VERLA_UNROLL
        for (int h = 0; h < 2; ++h) sum[h][e] += rows[h].at[0] * column.at[0] + rows[h].at[1] * column.at[1];
      }
    }
  }
}

}  // namespace verla::detail::gpu
