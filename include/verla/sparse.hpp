// Sparse matrices: conversions, reductions that equal the dense answer, and products with dense operands.
//
// Element types are run-time values here, which the constructors of Span and AnyView take from the pointers given.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "verla/any_view.hpp"
#include "verla/array.hpp"

namespace verla::detail::sparse {
class MatrixState;
}

namespace verla::sparse {

/// A packed array that someone else owns.
struct Span {
  const void* data = nullptr;
  Index size = 0;
  Type type = Type::int64;

  Span() = default;
  Span(const void* first, Index length, Type element) : data(first), size(length), type(element) {}
  template <Element T>
  Span(const T* first, Index length) : Span(first, length, type_of<T>) {}
  template <Element T>
  Span(const std::vector<T>& host) : Span(host.data(), std::ssize(host)) {}
  template <Element T>
  Span(const Vector<T>& array) : Span(array.data, array.size * array.count) {}
};

using DenseInput = BasicAnyView<const std::byte>;
using DenseOutput = AnyView;

enum class Format : std::uint8_t {
  csr,     ///< `outer` has rows + 1 offsets, and `inner` each entry's column.
  csc,     ///< `outer` has cols + 1 offsets, and `inner` each entry's row.
  coo,     ///< `outer` has each entry's row, and `inner` its column.
  vector,  ///< One column. `outer` has each entry's row, and `inner` is empty.
};

/// The arrays of a sparse matrix, not yet validated. Entries may be unsorted, and a position may be stored often.
struct View {
  Format format = Format::csr;
  Index rows = 0;
  Index cols = 0;
  Span outer;  ///< int32 or int64.
  Span inner;  ///< int32 or int64.
  Span values;
  int base = 0;  ///< What offsets and indices count from: 0 or 1.
};

inline View csr(Index rows, Index cols, Span offsets, Span columns, Span values, int base = 0) {
  return {Format::csr, rows, cols, offsets, columns, values, base};
}
inline View csc(Index rows, Index cols, Span offsets, Span row_indices, Span values, int base = 0) {
  return {Format::csc, rows, cols, offsets, row_indices, values, base};
}
inline View coo(Index rows, Index cols, Span row_indices, Span columns, Span values, int base = 0) {
  return {Format::coo, rows, cols, row_indices, columns, values, base};
}
inline View vector(Index size, Span indices, Span values, int base = 0) {
  return {Format::vector, size, 1, indices, {}, values, base};
}

/// A validated sparse matrix on a device, with the plan that calls on it share. Copies share the matrix. Making one
/// waits, and throws InvalidArgument, naming the place, for malformed structure. Its memory is freed after the calls
/// already made on the queue that made it, so keep it alive only for work on other queues.
class VERLA_API Matrix {
 public:
  /// Uses the caller's arrays, which are on the queue's device. Between calls the values may change, but not the rest.
  static Matrix borrow(const Queue& queue, const View& arrays);

  /// Owns a copy of arrays that are in host memory or on the queue's device.
  static Matrix copy(const Queue& queue, const View& arrays);

  /// The arrays, on the device.
  [[nodiscard]] const View& view() const;

  /// Whether the entries are sorted, by column first in CSC and otherwise by row first, and no position comes twice.
  [[nodiscard]] bool is_canonical() const;

  explicit Matrix(std::shared_ptr<const detail::sparse::MatrixState> state) : state_(std::move(state)) {}
  [[nodiscard]] const detail::sparse::MatrixState& state() const { return *state_; }

 private:
  std::shared_ptr<const detail::sparse::MatrixState> state_;
};

/// How a conversion stores its result.
struct Storage {
  Format format = Format::csr;
  Type index_type = Type::int64;
  int base = 0;
};

/// A canonical copy that owns its arrays. Stored zeros stay. Waits.
VERLA_API Matrix convert(const Queue& queue, const Matrix& a, const Storage& storage);

/// The same, in the format, index type and base that `a` has.
VERLA_API Matrix canonical(const Queue& queue, const Matrix& a);

/// The entries of `a`, which is on the queue's device, that are not zero. Waits.
VERLA_API Matrix from_dense(const Queue& queue, DenseInput a, const Storage& storage);

enum class Operation : std::uint8_t { sum, prod, min, max, mean, norm1, norm2, norminf, count_nonzero };
enum class Map : std::uint8_t { none, abs, abs2, real, imag, conj, exp };
enum class Transposition : std::uint8_t { none, transpose, conjugate_transpose };

/// The enumerator's own name.
VERLA_API std::string_view to_string(Operation operation);
VERLA_API std::string_view to_string(Map map);

/// `operation` over map(A), where A is the dense matrix, zeros and all.
struct Reduction {
  Operation operation = Operation::sum;
  std::optional<int> axis{};  ///< As in NumPy: 0 gives a result for each column, 1 for each row, none a single one.
  Map map = Map::none;
};

/// The type of a reduction's result; its wide_type will do too. Throws for the min or max of complex numbers.
VERLA_API Type result_type(Type values, const Reduction& reduction);

/// The number of results. Throws for an axis other than 0 and 1, and for the min or max of an empty one.
VERLA_API Index result_size(const Matrix& a, const Reduction& reduction);

// The queue level never waits. All its memory is on the queue's device and must live until the event completes.

struct CallOptions {
  std::vector<Event> after{};
  std::span<std::byte> scratch{};  ///< At least the call's scratch size; if null, from the queue's pool.
};

/// `result` is a vector of result_size elements.
VERLA_API Event reduce(const Queue& queue, const Matrix& a, const Reduction& reduction, DenseOutput result,
                       const CallOptions& options = {});

/// y = op(A)·x over the stored entries. x has the type of A, and y its wide_type or, unless that is int32, the type.
VERLA_API Event multiply(const Queue& queue, const Matrix& a, Transposition op, DenseInput x, DenseOutput y,
                         const CallOptions& options = {});

/// Writes every element of `dense`, which has the type and shape of `a`.
VERLA_API Event to_dense(const Queue& queue, const Matrix& a, DenseOutput dense, const CallOptions& options = {});

VERLA_API Index reduce_scratch_size(const Matrix& a, const Reduction& reduction);
VERLA_API Index multiply_scratch_size(const Matrix& a, Transposition op, Index columns = 1);
VERLA_API Index to_dense_scratch_size(const Matrix& a);

// The value level allocates its result on the queue's device, and waits. R is the result's type.

template <Element R>
Vector<R> reduce(const Queue& queue, const Matrix& a, const Reduction& reduction) {
  Vector<R> result(queue, result_size(a, reduction));
  reduce(queue, a, reduction, result).wait();
  return result;
}

template <Element R>
verla::Matrix<R> multiply(const Queue& queue, const Matrix& a, Transposition op, DenseInput x) {
  verla::Matrix<R> y(queue, op == Transposition::none ? a.view().rows : a.view().cols, x.layout.cols);
  multiply(queue, a, op, x, y).wait();
  return y;
}

template <Element R>
verla::Matrix<R> to_dense(const Queue& queue, const Matrix& a) {
  verla::Matrix<R> dense(queue, a.view().rows, a.view().cols);
  to_dense(queue, a, dense).wait();
  return dense;
}

}  // namespace verla::sparse
