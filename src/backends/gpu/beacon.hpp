// How one group of a launch_together tells others that it has reached a round, and hands them what it has written.
#pragma once

#include "backends/gpu/work_group.hpp"

namespace verla::detail::gpu {

/// A word to watch, and a count that orders memory. Both start as zero. One thread shows it after a barrier, and one
/// waits for it before a barrier.
struct Beacon {
  static constexpr int words = 2;

  std::uint64_t* word;

  VERLA_DEVICE void show(std::uint32_t round) const {
    publish(reinterpret_cast<std::uint32_t*>(word + 1), round);
    post(word, round);
  }

  VERLA_DEVICE void wait_for(std::uint32_t round) const {
    while (peek(word) < round) {
    }
    await(reinterpret_cast<std::uint32_t*>(word + 1), round);
  }
};

}  // namespace verla::detail::gpu
