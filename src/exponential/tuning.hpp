// The crossovers and block sizes of the exponential.
#pragma once

#include "runtime/tuning.hpp"

namespace verla::detail {

/// Four such matrices fit in 48 KB of shared memory, and a warp has a lane for each row.
template <class T>
inline constexpr int max_small_exponential_order = sizeof(T) <= 8 ? 32 : 24;

/// One such tile fits in 48 KB.
template <class T>
inline constexpr int max_traced_edge = sizeof(T) <= 8 ? 64 : 32;

struct ExponentialTuning {
  Index fused_order;  ///< A matrix of at most this order is one job, within its type's limit.
  Index edge;         ///< Of the tiles of a larger one, likewise.
  /// A GPU queues so many squarings as plain products, which a matrix pays for whether it needs them or not. The rest
  /// take a kernel that loops, and multiplies more slowly.
  int queued_squarings;

  explicit ExponentialTuning(const Tuning& device)
      : fused_order(device.blocks() == Blocks::fastest ? 32 : 0),
        edge(device.size(64, 19)),
        queued_squarings(static_cast<int>(device.size(4, 1))) {}
};

}  // namespace verla::detail
