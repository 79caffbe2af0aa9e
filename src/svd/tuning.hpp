// The crossovers and block sizes of the SVD.
#pragma once

#include "runtime/tuning.hpp"

namespace verla::detail {

/// Two such squares fit in a GPU group's shared memory.
template <class T>
inline constexpr int max_gpu_jacobi_order = sizeof(T) == 4 ? 64 : 32;
inline constexpr int max_cpu_jacobi_order = 32;

struct SvdTuning {
  Index fused_order;   ///< No larger matrix is solved by one job.
  Index leaf_order;    ///< Divide and conquer stops dividing at this order.
  Index frugal_order;  ///< Beyond this, it forms fewer vectors at once, to save scratch. At least twice a leaf.
  bool blocked_chase;  ///< Whether the chase is undone by ApplyChase, for which a GPU needs a fast `double`.

  explicit SvdTuning(const Tuning& device)
      : fused_order(device.blocks() != Blocks::fastest ? 0
                    : device.gpu                       ? max_gpu_jacobi_order<float>
                                                       : max_cpu_jacobi_order),
        leaf_order(device.size(16, 3)),
        frugal_order(device.size(2048, 6)),
        blocked_chase(device.blocks() != Blocks::other && !device.slow_double && device.groups_wait) {}

  template <class T>
  [[nodiscard]] bool fuses(Index order) const {
    return order <= fused_order && order <= max_gpu_jacobi_order<T>;
  }
};

}  // namespace verla::detail
