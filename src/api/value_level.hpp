// What the routines of the value level share.
#pragma once

#include <optional>

#include "api/arguments.hpp"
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

/// A queue for a second attempt that shares no machine code, and no block size, with the one that failed: the CPU,
/// or its baseline instructions if it was the CPU that failed.
Queue recovery_queue(const Queue& failed);

/// Throws if the queue is being captured in a graph, where nothing can wait.
void expect_not_recording(const char* routine, const Queue& queue);

/// Reports `ok` for matrices that have no entries.
void report_empty(Stream& stream, Report* reports, Index count);

}  // namespace verla::detail
