// Which eigenproblems are solved by one job. The blocks of the others are in tridiagonal/tuning.hpp.
#pragma once

#include <algorithm>

#include "runtime/tuning.hpp"

namespace verla::detail {

inline constexpr int max_fused_order = 32;  ///< On a CPU.

struct EighTuning {
  Index fused_order;  ///< No larger problem is.

  explicit EighTuning(const Tuning& device)
      : fused_order(device.blocks() != Blocks::fastest ? 0
                    : device.gpu                       ? 72
                                                       : max_fused_order) {}
};

/// The least batch of order n that counts as large: it keeps a GPU busy with a thread to each row, or for orders
/// just above 32, the blocked path would take longer than one chain of rotations.
inline Index busy_batch(const Tuning& tuning, Index n) {
  return std::min(tuning.busy_threads / (2 * n), tuning.busy_threads * (n - 30) / 1536);
}

/// Beyond 32, QL's chain of n² rotations pays only in a large batch, or where the vectors would otherwise take
/// more than three times the input in scratch.
template <class T>
bool is_fused(const Tuning& tuning, Index n, Index count, bool with_vectors) {
  const Index in_large_batch = sizeof(T) == 4 ? 72 : 50;
  const Index for_scratch = sizeof(T) == 4 ? 45 : 39;
  const Index in_small_batch = with_vectors ? for_scratch : max_fused_order;
  return n <= tuning.of<EighTuning>().fused_order &&
         n <= (count >= busy_batch(tuning, n) ? in_large_batch : in_small_batch);
}

}  // namespace verla::detail
