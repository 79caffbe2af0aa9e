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
  /// A GPU queues so many squarings as plain products, each at the cost of three launches even if it is skipped. The
  /// rest take a kernel that loops, and multiplies four times as slowly.
  int most_queued;
  bool loops_in_teams;

  explicit ExponentialTuning(const Tuning& device)
      : fused_order(device.blocks() != Blocks::fastest ? 0
                    : device.gpu                       ? 32
                                                       : 16),
        edge(device.size(64, 19)),
        most_queued(static_cast<int>(device.size(12, 1))),
        loops_in_teams(device.groups_wait) {}

  /// Short products gain less than their launches cost, unless the loop has only one group for each matrix.
  [[nodiscard]] int queued_squarings(Index order, Index count) const {
    constexpr double short_product = 0x1p26;  // multiplications: about 10 µs
    const auto n = static_cast<double>(order);
    const bool is_long = order > edge && (!loops_in_teams || n * n * n * static_cast<double>(count) >= short_product);
    return is_long ? most_queued : (most_queued + 2) / 3;
  }
};

}  // namespace verla::detail
