// How a routine of the QR family is measured and submitted.
#pragma once

#include "routine/piecewise.hpp"
#include "routine/value_level.hpp"

namespace verla::detail {

template <class T>
VectorView<Native<T>> native(VectorView<T> x) {
  return native(as_columns(x)).column(0);
}

/// A view that has only its sizes, for measuring.
template <class T>
MatrixView<Native<T>> sized(const char* routine, Index rows, Index cols, Index count) {
  if (rows < 0 || cols < 0 || count < 0)
    reject(routine, "sizes that are not negative", describe_shape(rows, cols, count));
  for (const Index size : {rows, cols, count}) checked_product({size, sizeof(T)});
  return {nullptr, rows, cols, 0, 0, count, 0};
}

template <class Problem>
Index work_bytes(const Queue& queue, const Problem& problem) {
  Scratch scratch;
  if (problem.a.count > 0) solve(scratch, {nullptr, queue.state().stream().tuning, nullptr, true, 0}, problem);
  return scratch.size();
}

template <class Problem>
Index scratch_size(const Queue& queue, const Problem& problem) {
  return CheckedCall::scratch_size(work_bytes(queue, problem), problem.a.count);
}

/// `arguments` has had the problem's own views added. With `nothing_to_do`, every matrix is simply reported `ok`.
template <class Problem, class Options>
Event submit(const char* routine, const Queue& queue, Arguments& arguments, const Problem& problem,
             const Options& options, std::uint64_t seed, bool nothing_to_do) {
  const CheckedCall call{routine,         options.after,   options.scratch,
                         options.reports, problem.a.count, work_bytes(queue, problem)};
  arguments.uses(call);
  Stream& stream = queue.state().stream();
  return queue.state().submit(
      call, [=, &stream, tuning = stream.tuning, check = options.check](Report* reports, std::byte* memory) {
        if (nothing_to_do) return report_empty(stream, reports, problem.a.count);
        Scratch scratch(memory);
        solve(scratch, {&stream, tuning, reports, check, seed}, problem);
      });
}

}  // namespace verla::detail
