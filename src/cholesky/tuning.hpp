// The crossovers and block sizes of Cholesky's method.
#pragma once

#include "runtime/tuning.hpp"

namespace verla::detail {

/// A warp has a lane for each row of such a matrix.
inline constexpr int max_small_cholesky_order = 32;

struct CholeskyTuning {
  Index fused_order;  ///< A factorization of at most this order is one job, as is a solve with so many right sides.
  Index leaf_order;   ///< The recursion stops here. At most max_small_cholesky_order.
  Index panel_width;  ///< So many pivots are chosen between two updates of the rest.

  explicit CholeskyTuning(const Tuning& device)
      : fused_order(device.blocks() == Blocks::fastest ? max_small_cholesky_order : 0),
        leaf_order(device.size(max_small_cholesky_order, 5)),
        panel_width(device.size(32, 5)) {}
};

}  // namespace verla::detail
