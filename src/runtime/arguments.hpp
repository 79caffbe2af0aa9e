// Validation of a call's arguments, once for all routines and back ends. Misuse throws before anything is queued.
#pragma once

#include <string>
#include <vector>

#include "runtime/queue_state.hpp"
#include "verla/any_view.hpp"

namespace verla::detail {

inline RawView raw(const AnyView& view) { return {view.layout, size_of(view.type)}; }

/// Whether a view may be written follows from its role in a call, and not from its type.
template <class T>
AnyView erased(const MatrixView<T>& a) {
  return {raw(a).layout, type_of<T>};
}
template <class T>
AnyView erased(const VectorView<T>& x) {
  return erased(as_columns(x));
}
inline AnyView erased(const AnyView& view) { return view; }

/// Throws InvalidArgument: "<routine>: expected <expected>, got <got>".
[[noreturn]] void reject(const char* routine, const std::string& expected, const std::string& got);

/// "3×4", or "5 of 3×4" for a batch.
std::string describe_shape(Index rows, Index cols, Index count);

/// Rejects negative sizes, strides beyond any memory, and a null pointer to elements.
void expect_valid(const char* routine, const char* name, const RawView& view);

void expect_shape(const char* routine, const char* name, const RawView& view, Index rows, Index cols, Index count);
void expect_square(const char* routine, const char* name, const RawView& view);

/// Throws if the queue is being captured in a graph, where nothing can wait.
void expect_not_recording(const char* routine, const Queue& queue);

/// The memory of one queue-level call. Each piece must be valid, aligned and within the device's reach, and nothing
/// that is written may overlap anything else.
class Arguments {
 public:
  Arguments(const char* routine, const Queue& queue) : routine_(routine), queue_(queue.state()) {}

  void reads(const char* name, const AnyView& view) { add({name, raw(view), false}, alignment_of(view.type), nullptr); }

  /// The output may be the very same view as the input called `in_place_of`.
  void writes(const char* name, const AnyView& view, const char* in_place_of = nullptr) {
    add({name, raw(view), true}, alignment_of(view.type), in_place_of);
  }

  template <class T>
  void reads(const char* name, MatrixView<const T> view) {
    reads(name, erased(view));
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

  [[nodiscard]] Index alignment_of(Type type) const {
    return size_of(queue_.stream().aligns_complex() || type == Type::complex32 ? type : real_type(type));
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

/// Instantiate a function template for T, and for const T too.
#define VERLA_FOR(function, T) template decltype(function<T>) function<T>;
#define VERLA_FOR_READABLE(function, T) \
  VERLA_FOR(function, T)                \
  VERLA_FOR(function, const T)

/// Expands `apply` for the four public types, as explicit instantiations need.
#define VERLA_FOR_EACH_PUBLIC_SCALAR(apply) \
  apply(float) apply(double) apply(std::complex<float>) apply(std::complex<double>)

}  // namespace verla::detail
