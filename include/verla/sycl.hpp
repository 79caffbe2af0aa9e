// Running Verla on a SYCL queue of your own. This header needs SYCL's; libverla itself does not link to SYCL.
#pragma once

#include <sycl/sycl.hpp>
#include <vector>

#include "verla/queue.hpp"

namespace verla {

namespace detail {
VERLA_API Queue wrap_native_stream(DeviceKind kind, void* stream);
VERLA_API Event wrap_native_event(DeviceKind kind, const void* event);
VERLA_API const void* native_event(DeviceKind kind, const Event& event);
}  // namespace detail

/// A queue whose work goes into `queue`, which may be out of order, and reaches the USM memory of its context. Verla's
/// calls run in the order in which they are made. Keep it: making and destroying one costs more than a small call.
inline Queue from_sycl(sycl::queue queue) { return detail::wrap_native_stream(DeviceKind::sycl, &queue); }

/// For a call's `after`.
inline Event from_sycl(const sycl::event& event) { return detail::wrap_native_event(DeviceKind::sycl, &event); }

inline std::vector<Event> from_sycl(const std::vector<sycl::event>& events) {
  std::vector<Event> wrapped;
  wrapped.reserve(events.size());
  for (const sycl::event& event : events) wrapped.push_back(from_sycl(event));
  return wrapped;
}

/// Completes when all the work of the call has. It does not throw for a failed matrix: pass `reports`, or wait for
/// the Queue or the Event as well. For an event of another back end, this waits.
inline sycl::event to_sycl(const Event& event) {
  const void* const native = detail::native_event(DeviceKind::sycl, event);
  return native != nullptr ? *static_cast<const sycl::event*>(native) : sycl::event();
}

}  // namespace verla
