// The crossovers and block sizes of Cholesky's method.
#pragma once

#include "runtime/tuning.hpp"

namespace verla::detail {

/// A warp has a lane for each row of such a matrix.
inline constexpr int max_small_cholesky_order = 32;

struct CholeskyTuning {
  Index fused_order;  ///< A factorization of at most this order is one job, as is a solve with so many right sides.
  Index leaf_order;   ///< A CPU's recursion stops here. At most max_small_cholesky_order.
  Index panel_width;  ///< So many pivots are chosen between two updates of the rest.
  Index whole_order;  ///< A GPU factors such a matrix as one panel,
  Index gpu_width;    ///< and a larger one in panels of this.

  explicit CholeskyTuning(const Tuning& device)
      : fused_order(device.blocks() == Blocks::fastest ? max_small_cholesky_order : 0),
        leaf_order(device.size(max_small_cholesky_order, 5)),
        panel_width(device.size(32, 5)),
        whole_order(device.size(1024, 0)),
        gpu_width(device.size(512, 13)) {}

  [[nodiscard]] Index gpu_panel_width(Index n) const { return n <= whole_order && n > 0 ? n : gpu_width; }
};

}  // namespace verla::detail
