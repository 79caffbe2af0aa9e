// The crossovers and block sizes of the LU family.
#pragma once

#include "runtime/tuning.hpp"

namespace verla::detail {

/// A warp has a lane for each row of such a matrix.
inline constexpr int max_small_lu_order = 32;

/// A GPU's thread holds a row of a leaf in its registers.
template <class T>
inline constexpr int max_lu_leaf_width = sizeof(T) <= 8 ? 32 : 16;

/// A GPU's group holds such a matrix in its registers.
template <class T>
inline constexpr int max_resident_lu_order = sizeof(T) == 4   ? 128
                                             : sizeof(T) == 8 ? 96
                                                              : 64;

struct LuTuning {
  Index fused_order;  ///< A call with no larger size needs no scratch.
  Index leaf_width;   ///< So many columns are factored by one job,
  Index panel_width;  ///< and so many between two updates of the rest.
  Index group_rows;   ///< A GPU's group holds at most so many rows of a leaf.
  Index wide_order;   ///< While so many columns are left, panels are twice as wide.

  explicit LuTuning(const Tuning& device)
      : fused_order(device.blocks() == Blocks::fastest ? max_small_lu_order : 0),
        leaf_width(device.size(32, 5)),
        panel_width(device.size(256, 15)),
        group_rows(device.size(512, 32)),
        wide_order(device.size(8192, 45)) {}
};

}  // namespace verla::detail
