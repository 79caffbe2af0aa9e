// What the parts of the extension module verla._core share. The package validates, converts and allocates, so a
// function here takes its outputs as arguments, all on the queue's device.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include "array.hpp"
#include "gil.hpp"

namespace verla::python {

namespace nb = nanobind;

/// Holds what may own a thread or a CUDA object. A forked child has neither, so it never destroys its copy.
template <class T>
class ForkSafe {
 public:
  explicit ForkSafe(T value) : value_(std::make_unique<T>(std::move(value))) {}
  ForkSafe(ForkSafe&&) noexcept = default;
  ~ForkSafe() {
    if (value_ && getpid() != maker_) std::ignore = value_.release();
  }

  const T& operator*() const { return *value_; }
  const T* operator->() const { return value_.get(); }

 private:
  std::unique_ptr<T> value_;
  pid_t maker_ = getpid();
};

using HeldQueue = ForkSafe<Queue>;
using HeldEvent = ForkSafe<Event>;

/// Work on the CPU ends before Python runs again, or a KeyboardInterrupt could free the arrays under it.
inline HeldEvent hand_over(const HeldQueue& queue, const Event& event) {
  try {
    if (queue->device().kind == DeviceKind::cpu) event.wait();
  } catch (const NumericalError&) {  // NOLINT(bugprone-empty-catch): the caller's own wait throws it again
  }
  return HeldEvent(event);
}

/// Binds an enumeration whose values count from 0 to `last`, under the names that to_string gives them.
template <class Enum, class... Extra>
void bind_named(nb::module_& module, const char* name, Enum last, const Extra&... extra) {
  nb::enum_<Enum> bound(module, name, extra...);
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    bound.value(std::string(to_string(static_cast<Enum>(value))).c_str(), static_cast<Enum>(value));
  }
}

void bind_routines(nb::module_& module);
void bind_shortcut(nb::module_& module);
void bind_blas(nb::module_& module);
void bind_sparse(nb::module_& module);
void bind_xla(nb::module_& module);

}  // namespace verla::python
