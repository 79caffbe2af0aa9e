// The one way into every declared routine, for the C++ API and for all front ends.
#pragma once

#include <span>
#include <vector>

#include "routine/request.hpp"
#include "runtime/reports.hpp"
#include "verla/array.hpp"

namespace verla::detail {

struct Submission {
  std::vector<Event> after{};
  std::span<std::byte> scratch{};  ///< If null, from the queue's pool.
  std::span<Report> reports{};     ///< On the device. If null, the event's wait() throws a failure.
  bool throws = false;             ///< Makes wait() throw although there are reports.
};

/// Bytes that suffice on this queue, with or without reports and check. Only the operands' sizes and types are read.
VERLA_API Index scratch_size(const Queue& queue, const Request& request);

/// Validates the request and queues it. It never waits, and all memory is on the device.
VERLA_API Event start(const Queue& queue, const Request& request, const Submission& submission = {});

/// After `start`: waits, solves again on another route only the members for which that may help, writes their results
/// to the request's outputs, and returns all reports. A failure is not thrown.
VERLA_API std::vector<Report> recover(const Queue& queue, const Request& request, std::span<const Report> on_device);

enum class Delivery : std::uint8_t {
  always,
  if_all_succeed,  ///< Until then the outputs are not touched, so they may lie over the inputs.
};

/// `start` and `recover`, for operands in host memory too, which are copied to the device and back.
VERLA_API std::vector<Report> complete(const Queue& queue, const Request& request,
                                       Delivery delivery = Delivery::always);

/// The queue level of the C++ API: `start` with the options of a public routine.
template <class Options>
Event start_with(const Queue& queue, Request request, const Options& options) {
  return start(queue, request.checked_as(options), {options.after, options.scratch, options.reports});
}

/// The value level: `complete`, which throws NumericalError for a failed matrix unless the routine only judges.
BatchReport complete_or_throw(const Queue& queue, const Request& request);

/// What the value level makes sure of before it allocates its results.
template <class T>
void expect_value_call(const char* routine, const Queue& queue, MatrixView<T> a) {
  expect_valid(routine, "a", raw(a));
  expect_not_recording(routine, queue);
}

/// Reports `ok` for matrices that have no entries.
void report_empty(Stream& stream, Report* reports, Index count);

}  // namespace verla::detail
