// The crossovers and block sizes of Cholesky's method.
#pragma once

#include "runtime/tuning.hpp"

namespace verla::detail {

/// A warp has a lane for each row of such a matrix.
inline constexpr int max_small_cholesky_order = 32;

/// A GPU's group holds such a matrix in its registers, and the factor in 48 KB of shared memory.
template <class T>
inline constexpr int max_resident_cholesky_order = sizeof(T) == 4   ? 128
                                                   : sizeof(T) == 8 ? 96
                                                                    : 64;

/// How a GPU cuts a large matrix.
struct CholeskyPanels {
  Index width;         ///< So many columns are factored between two updates of the rest,
  Index kernel_width;  ///< by halves down to so many, which stay in the cache.
  Index last;          ///< One kernel takes so many last columns.
};

struct CholeskyTuning {
  Index fused_order;  ///< A factorization of at most this order is one job, as is a solve with so many right sides.
  Index leaf_order;   ///< A CPU's recursion stops here. At most max_small_cholesky_order.
  Index panel_width;  ///< So many pivots are chosen between two updates of the rest.
  bool tensor_cores;  ///< They take the products inside a panel of real doubles.
  CholeskyPanels plain_panels;
  CholeskyPanels tensor_panels;  ///< Its kernel_width is the lesser.

  explicit CholeskyTuning(const Tuning& device)
      : fused_order(device.blocks() == Blocks::fastest ? max_small_cholesky_order : 0),
        leaf_order(device.size(max_small_cholesky_order, 5)),
        panel_width(device.size(32, 5)),
        tensor_cores(device.groups_wait && !device.slow_double),
        plain_panels{device.size(512, 13), device.size(512, 13), device.size(1024, 0)},
        tensor_panels{device.size(1024, 20), device.size(256, 10), device.size(4096, 0)} {}

  [[nodiscard]] CholeskyPanels gpu_panels(bool real_doubles) const {
    return real_doubles && tensor_cores ? tensor_panels : plain_panels;
  }
};

}  // namespace verla::detail
