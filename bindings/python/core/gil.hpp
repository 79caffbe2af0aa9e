// Leaving the interpreter for the length of a call, and coming back to it.
#pragma once

#include <nanobind/nanobind.h>

#include <chrono>
#include <exception>

#include "runtime/host/ieee_mode.hpp"

namespace verla::python {

/// Releases the GIL, and sets IEEE mode. Meanwhile the main thread runs its signal handlers, and the call ends if one
/// raises.
///
/// Once Python is exiting, it ends any other thread that asks for the GIL by unwinding its stack, which aborts the
/// process at the first destructor. Such a thread sleeps here instead, until the process is gone.
class Detached {
 public:
  explicit Detached(bool interruptible = true);
  Detached(const Detached&) = delete;
  Detached& operator=(const Detached&) = delete;
  ~Detached();

  /// Returns work(), with the GIL. This thread must be detached.
  template <class Work>
  static auto with_gil(Work work) {
    Visit visit;
    auto result = work();
    visit.returned = true;
    return result;
  }

  /// Throws if the call is to end.
  static void poll();

  /// Once, when the module is imported.
  static void install();

 private:
  struct Visit {
    Visit();
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit();

    int exceptions = std::uncaught_exceptions();
    bool returned = false;
  };

  void attach() const;
  void detach();

  detail::cpu::IeeeMode mode_;
  Detached* outer_;
  bool interruptible_;
  PyThreadState* state_ = nullptr;
  std::chrono::steady_clock::time_point last_poll_;
};

using WithoutGil = nanobind::call_guard<Detached>;

}  // namespace verla::python
