// What the tests of ordering share.
#pragma once

#include <chrono>
#include <thread>

#include "runtime/queue_state.hpp"

namespace verla::testing {

/// An event of the CPU queue `host` that completes long after a call that ignored it would have started.
inline Event slow_event(const Queue& host, std::chrono::milliseconds delay = std::chrono::milliseconds(40)) {
  return host.state().submit({}, 0, [delay](std::byte*) { std::this_thread::sleep_for(delay); });
}

/// Returns as soon as the event says that it is done, without calling wait().
inline void poll(const Event& event) {
  while (!event.done()) std::this_thread::yield();
}

}  // namespace verla::testing
