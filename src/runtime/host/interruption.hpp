// Lets the language that hosts the library end a long call, as Python does on Ctrl-C.
#pragma once

#include <atomic>

#include "verla/scalar.hpp"

namespace verla::detail::cpu {

/// From now on, a thread that is kept in a call runs `poll` many times a second. If that throws, the call's work stops
/// at its next checkpoint, and the call then throws the same.
VERLA_API void set_interruption_poll(void (*poll)());

void poll_for_interruption();

using StopFlag = std::atomic<bool>;

/// While it lives, this thread's checkpoints watch the flag, which may be null.
class StopScope {
 public:
  explicit StopScope(const StopFlag* flag);
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;
  ~StopScope();

  static const StopFlag* current();

 private:
  const StopFlag* outer_;
};

[[noreturn]] void abandon_work();

/// Throws DeviceError if the work is to stop. No job runs for more than a fraction of a second without one.
inline void checkpoint(const StopFlag* flag = StopScope::current()) {
  if (flag != nullptr && flag->load(std::memory_order_relaxed)) abandon_work();
}

}  // namespace verla::detail::cpu
