// The crossovers of QR. Its blocks are those of householder/tuning.hpp.
#pragma once

#include "numerics/scalar.hpp"
#include "runtime/tuning.hpp"

namespace verla::detail {

inline constexpr int max_fused_qr_order = 32;

/// The two orders that a GPU's group can hold in its registers. Both are multiples of 32.
inline constexpr int short_resident_qr_order = 64;
template <class T>
inline constexpr int max_resident_qr_order = sizeof(T) == 4   ? 128
                                             : sizeof(T) == 8 ? 96
                                                              : 64;

/// The shared memory that such a group may take, for a square, a triangle and their padding.
template <class T>
constexpr Index resident_qr_bytes(Index order) {
  return (3 * order / 2 + 8) * order * Index{sizeof(T)};
}

struct QrTuning {
  Index fused_order;  ///< QR with no more rows or columns than this is one job.
  Index group_bytes;
  Index idle_count;  ///< So few matrices leave a GPU waiting for launches.

  explicit QrTuning(const Tuning& device)
      : fused_order(device.blocks() == Blocks::fastest ? max_fused_qr_order : 0),
        group_bytes(device.group_bytes),
        idle_count(device.busy_threads / 128) {}

  /// A group loads and checks a whole square. Many thin matrices do not repay the larger one.
  template <class T>
  [[nodiscard]] bool is_resident(Index rows, Index cols, Index count) const {
    const bool is_short = greater(rows, cols) <= short_resident_qr_order;
    const Index order = is_short ? short_resident_qr_order : max_resident_qr_order<T>;
    return fused_order > 0 && greater(rows, cols) <= order && resident_qr_bytes<T>(order) <= group_bytes &&
           (is_short || 4 * lesser(rows, cols) > order || count <= idle_count);
  }
};

}  // namespace verla::detail
