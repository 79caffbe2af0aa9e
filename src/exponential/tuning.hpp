// The crossovers and block sizes of the exponential.
#pragma once

#include "blas/optional_product.hpp"

namespace verla::detail {

/// Four such matrices fit in 48 KB of shared memory, and a warp has a lane for each row.
template <class T>
inline constexpr int max_small_exponential_order = sizeof(T) <= 8 ? 32 : 24;

/// One such tile fits in 48 KB.
template <class T>
inline constexpr int max_traced_edge = sizeof(T) <= 8 ? 64 : 32;

struct ExponentialTuning {
  Index fused_order;    ///< A matrix of at most this order is one job, within its type's limit.
  Index edge;           ///< Of the tiles of a larger one, likewise.
  bool loops_in_teams;  ///< Otherwise the kernel that loops has one group for each matrix.

  explicit ExponentialTuning(const Tuning& device)
      : fused_order(device.blocks() != Blocks::fastest ? 0
                    : device.gpu                       ? 32
                                                       : 16),
        edge(device.size(64, 19)),
        loops_in_teams(device.groups_wait) {}
};

/// A GPU queues so many squarings as plain products. The rest take a kernel that loops, and multiplies four times as
/// slowly. Where a spare product costs its full time, they suffice for a spectral radius of about 20.
template <class T>
int queued_squarings(const Tuning& device, Index order, Index count) {
  const auto skipped = device.of<SkippedProducts>();
  const double entries = static_cast<double>(order) * static_cast<double>(order) * static_cast<double>(count);
  const bool skips =
      skipped.all || (std::is_same_v<T, float> && skipped.large_floats && entries >= SkippedProducts::large_entries);
  const Index paid = sizeof(Real<T>) == 4 ? 4 : 6;
  return static_cast<int>(device.size(skips && order > max_traced_edge<T> ? 12 : paid, 1));
}

}  // namespace verla::detail
