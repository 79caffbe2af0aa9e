// Runs the threads of a kernel as fibers, as far out of step as the work-group layer allows.
//
// One warp runs until all of it is at a group barrier or has ended, and only then the next. Within a warp, one lane
// runs to its next collective, and only then the next. So a missing barrier gives a wrong answer.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "runtime/stream.hpp"

namespace verla::testing {

inline constexpr int lanes_in_warp = 32;

/// What the lanes of a warp bring to one collective.
struct Exchange {
  static constexpr std::size_t slot_bytes = 16;

  alignas(slot_bytes) std::array<std::array<std::byte, slot_bytes>, lanes_in_warp> slots;
  bool combined;  ///< Whether a lane has already reduced the slots for all.
};

enum class Pause : std::uint8_t { warp_barrier, shuffle, ballot, reduction, group_barrier, end };

/// A running thread's side of the scheduler.
class Thread {
 public:
  virtual ~Thread() = default;

  /// Returns when the whole warp, or for a group barrier the whole group, has paused for the same reason.
  virtual void pause(Pause reason) = 0;

  /// Two exchanges take turns, because a lane may reach the next collective before others have read the last.
  Exchange& next_exchange() { return exchanges[collectives++ % 2]; }

  Index group = 0;
  int index = 0;
  Exchange* exchanges = nullptr;
  unsigned collectives = 0;
  std::vector<std::pair<void*, const void*>> copies;  ///< That have yet to arrive.
};

/// Throws DeviceError if the threads of a warp or a group disagree about a collective.
void run_groups(std::uint64_t seed, Index groups, int threads, std::span<std::byte> shared,
                const std::function<void(Thread&)>& body);

/// The seed of the next launch on an emulated stream.
std::uint64_t next_launch_seed(detail::Stream& stream);

}  // namespace verla::testing
