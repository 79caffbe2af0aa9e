// Validation of a call's arguments, once for all routines and back ends. Misuse throws before anything is queued.
#pragma once

#include <string>
#include <vector>

#include "runtime/queue_state.hpp"

namespace verla::detail {

/// Throws InvalidArgument: "<routine>: expected <expected>, got <got>".
[[noreturn]] void reject(const char* routine, const std::string& expected, const std::string& got);

/// "3×4", or "5 of 3×4" for a batch.
std::string describe_shape(Index rows, Index cols, Index count);

/// Rejects negative sizes, strides beyond any memory, and a null pointer to elements.
void expect_valid(const char* routine, const char* name, const RawView& view);

void expect_shape(const char* routine, const char* name, const RawView& view, Index rows, Index cols, Index count);
void expect_square(const char* routine, const char* name, const RawView& view);

/// The memory of one queue-level call. Each piece must be valid, aligned and within the device's reach, and nothing
/// that is written may overlap anything else.
class Arguments {
 public:
  Arguments(const char* routine, const Queue& queue) : routine_(routine), queue_(queue.state()) {}

  template <class T>
  void reads(const char* name, MatrixView<T> view) {
    add({name, raw(view), false}, alignment_of<T>(), nullptr);
  }

  /// The output may be the very same view as the input called `in_place_of`.
  template <class T>
  void writes(const char* name, MatrixView<T> view, const char* in_place_of = nullptr) {
    add({name, raw(view), true}, alignment_of<T>(), in_place_of);
  }

  /// An input that is known to be valid and within reach, so that only overlap is left to rule out. It comes before
  /// the outputs.
  void reads_validated(const char* name, const RawView& view) { arguments_.push_back({name, view, false}); }

  /// The reports and the scratch, where the caller brings them.
  void uses(const CheckedCall& call);

 private:
  struct Argument {
    const char* name;
    RawView view;
    bool written;
  };

  template <class T>
  [[nodiscard]] Index alignment_of() const {
    return is_complex<T> && queue_.stream().aligns_complex() ? sizeof(T) : alignof(T);
  }

  void add(const Argument& argument, Index alignment, const char* in_place_of);

  const char* routine_;
  const QueueState& queue_;
  std::vector<Argument> arguments_;
};

/// The same view, of the type that kernels use.
template <class T>
MatrixView<Native<T>> native(MatrixView<T> a) {
  return {reinterpret_cast<Native<T>*>(a.data), a.rows, a.cols, a.row_stride, a.col_stride, a.count, a.batch_stride};
}

/// Expands `apply` for the four public types, as explicit instantiations need.
#define VERLA_FOR_EACH_PUBLIC_SCALAR(apply) \
  apply(float) apply(double) apply(std::complex<float>) apply(std::complex<double>)

}  // namespace verla::detail
