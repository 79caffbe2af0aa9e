// A group of any number of warps, as a crew whose teams are those warps.
#pragma once

#include "backends/gpu/tasks.hpp"
#include "eig/tuning.hpp"

namespace verla::detail::gpu {

/// Leaves each thread 128 registers.
inline constexpr int most_crew_threads = lesser(max_group_threads, 512);

/// Whole warps for so many threads, within what the device has.
inline int crew_threads(const Stream& stream, Index wanted) {
  return static_cast<int>(
      lesser(lesser<Index>(most_crew_threads, stream.tuning.group_threads), divide_up(wanted, warp_size) * warp_size));
}

struct WholeGroup {
  Group group;
  int width;
  std::byte* room;  ///< group_crew_bytes

  [[nodiscard]] VERLA_DEVICE int lane() const { return group.thread(); }
  [[nodiscard]] VERLA_DEVICE WarpCrew team() const { return {group}; }
  VERLA_DEVICE void sync() const { group.sync(); }

  /// The first barrier publishes the warps' values, and the second frees them for reuse.
  template <class N, class Op>
  [[nodiscard]] VERLA_DEVICE N reduce(N value, Op op) const {
    N* const of_warp = reinterpret_cast<N*>(room);
    value = group.reduce<warp_size>(value, op);
    if (lane_of(group) == 0) of_warp[warp_of(group)] = value;
    group.sync();
    value = of_warp[0];
    VERLA_ROLLED
    for (int warp = 1; warp < width / warp_size; ++warp) value = op(value, of_warp[warp]);
    group.sync();
    return value;
  }
};

}  // namespace verla::detail::gpu
