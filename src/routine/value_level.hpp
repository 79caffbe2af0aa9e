// What the routines of the value level share.
#pragma once

#include <optional>

#include "runtime/arguments.hpp"
#include "runtime/reports.hpp"
#include "verla/array.hpp"

namespace verla::detail {

/// An input where the queue's jobs can read it: the caller's own memory, or a copy of it.
template <class T>
class DeviceInput {
 public:
  DeviceInput(const Queue& queue, MatrixView<const T> source) : view_(source) {
    const bool aligned = reinterpret_cast<std::uintptr_t>(source.data) % sizeof(T) == 0;
    if (source.empty() || (queue.state().reaches(source.data) && (aligned || !queue.state().stream().aligns_complex())))
      return;
    view_ = copy_.emplace(queue, source);
  }

  [[nodiscard]] MatrixView<const T> view() const { return view_; }

 private:
  MatrixView<const T> view_;
  std::optional<Matrix<T>> copy_;
};

/// Gives each member that another route might mend to retry(spare, b), which solves it there, checked, and returns the
/// report. Then throws NumericalError unless all have succeeded, and sums up the reports.
void recover_and_conclude(const char* routine, const Queue& queue, BatchReport& report,
                          const std::function<Report(const Queue&, Index)>& retry);

/// Member b of a view on `queue`, as a matrix on the spare queue.
template <class T>
Matrix<T> fetch_member(const Queue& queue, const Queue& spare, MatrixView<const T> a, Index b) {
  Matrix<T> host(spare, a.rows, a.cols);
  queue.copy<T>(a.member(b), host).wait();
  return host;
}

/// Throws if the queue is being captured in a graph, where nothing can wait.
void expect_not_recording(const char* routine, const Queue& queue);

/// Reports `ok` for matrices that have no entries.
void report_empty(Stream& stream, Report* reports, Index count);

}  // namespace verla::detail
