#include "runtime/arguments.hpp"

#include "runtime/layout.hpp"

namespace verla::detail {
namespace {

std::string describe_strides(const RawView& view) {
  const MatrixView<std::byte>& a = view.layout;
  return describe_shape(a.rows, a.cols, a.count) + " with row stride " + std::to_string(a.row_stride) +
         ", column stride " + std::to_string(a.col_stride) + " and batch stride " + std::to_string(a.batch_stride);
}

}  // namespace

void reject(const char* routine, const std::string& expected, const std::string& got) {
  throw InvalidArgument(std::string(routine) + ": expected " + expected + ", got " + got);
}

std::string describe_shape(Index rows, Index cols, Index count) {
  return (count == 1 ? "" : std::to_string(count) + " of ") + std::to_string(rows) + "×" + std::to_string(cols);
}

void expect_valid(const char* routine, const char* name, const RawView& view) {
  if (!is_addressable(view)) {
    reject(routine, std::string(name) + " to have sizes that are not negative and that fit in memory",
           describe_strides(view));
  }
  if (view.layout.data == nullptr && !view.layout.empty())
    reject(routine, std::string(name) + " to point to its elements", "null");
}

void expect_shape(const char* routine, const char* name, const RawView& view, Index rows, Index cols, Index count) {
  const MatrixView<std::byte>& a = view.layout;
  if (a.rows != rows || a.cols != cols || a.count != count) {
    reject(routine, std::string(name) + " to be " + describe_shape(rows, cols, count),
           describe_shape(a.rows, a.cols, a.count));
  }
  expect_valid(routine, name, view);
}

void expect_square(const char* routine, const char* name, const RawView& view) {
  const MatrixView<std::byte>& a = view.layout;
  if (a.rows != a.cols) reject(routine, std::string(name) + " to be square", describe_shape(a.rows, a.cols, a.count));
  expect_valid(routine, name, view);
}

void expect_not_recording(const char* routine, const Queue& queue) {
  if (queue.state().stream().is_recording()) {
    reject(routine, "a queue that it can wait for", "one that is being captured; use the queue level");
  }
}

void Arguments::add(const Argument& argument, Index alignment, const char* in_place_of) {
  const RawView& view = argument.view;
  expect_valid(routine_, argument.name, view);
  if (view.layout.empty()) return;

  const auto refuse = [&](const std::string& expected, const std::string& got) {
    reject(routine_, argument.name + expected, got);
  };
  const auto [begin, end] = byte_range(view);
  if (!queue_.reaches(view.layout.data + begin) || !queue_.reaches(view.layout.data + end - 1)) {
    refuse(" in memory that " + queue_.stream().device().name() + " can reach",
           "memory that it cannot; copy it there with Queue::copy");
  }
  const Index excess = static_cast<Index>(reinterpret_cast<std::uintptr_t>(view.layout.data)) % alignment;
  if (excess != 0)
    refuse(" aligned to " + std::to_string(alignment) + " bytes",
           "an address " + std::to_string(excess) + " bytes off");
  if (argument.written && !has_distinct_elements(view))
    refuse(" to have elements that do not overlap", describe_strides(view));

  for (const Argument& other : arguments_) {
    if (!argument.written && !other.written) continue;
    const bool may_coincide = in_place_of != nullptr && std::string_view(in_place_of) == other.name;
    if (may_coincide && is_same_view(view, other.view)) continue;
    if (overlap(view, other.view)) {
      refuse(std::string(may_coincide ? " to be the same view as, or apart from, " : " to be apart from ") + other.name,
             "an overlap");
    }
  }
  arguments_.push_back(argument);
}

void Arguments::uses(const CheckedCall& call) {
  const bool has_reports = call.reports.data() != nullptr;
  if (has_reports) {
    if (std::ssize(call.reports) < call.count) {
      reject(routine_, "reports for " + std::to_string(call.count) + " matrices", std::to_string(call.reports.size()));
    }
    add({"reports", raw(column_major(call.reports.data(), call.count, 1)), true}, alignof(Report), nullptr);
  }
  if (call.scratch.data() != nullptr) {
    const Index needed = CheckedCall::scratch_size(call.work_bytes, call.count);
    if (std::ssize(call.scratch) < needed) {
      reject(routine_, std::to_string(needed) + " bytes of scratch", std::to_string(call.scratch.size()));
    }
    add({"scratch", raw(column_major(call.scratch.data(), needed, 1)), true}, 1, nullptr);
  }
}

}  // namespace verla::detail
