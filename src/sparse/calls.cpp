// The queue level of sparse reductions, products and expansion.
#include <array>
#include <string>

#include "sparse/state.hpp"

namespace verla::sparse {
namespace {

using namespace detail::sparse;
using detail::Arguments;
using detail::describe_shape;
using detail::reject;
using detail::Stream;

constexpr const char* reduce_routine = "sparse::reduce";
constexpr const char* multiply_routine = "sparse::multiply";

bool needs_order(Operation operation) { return operation == Operation::min || operation == Operation::max; }
bool is_norm(Operation operation) {
  return operation == Operation::norm1 || operation == Operation::norm2 || operation == Operation::norminf;
}

Type mapped_type(Type type, Map map) {
  if (holds_integers(type)) return map == Map::exp ? Type::float64 : Type::int64;
  return map == Map::none || map == Map::conj || map == Map::exp ? type : real_type(type);
}

/// The elements that make one result.
double line_length(const View& a, const Reduction& reduction) {
  const auto rows = static_cast<double>(a.rows);
  const auto cols = static_cast<double>(a.cols);
  return !reduction.axis ? rows * cols : reduction.axis == 0 ? rows : cols;
}

Direction direction_of(const Pattern& pattern, bool one_for_each_row) {
  return pattern.by_rows == one_for_each_row ? Direction::along : Direction::across;
}

FoldShape shape_of(const Matrix& a, const Reduction& reduction) {
  const Operation operation = reduction.operation;
  const bool adds =
      operation == Operation::sum || (operation == Operation::mean && !holds_integers(a.view().values.type));
  return {reduction.axis ? direction_of(a.state().pattern, reduction.axis == 1) : Direction::everything, 1,
          adds && reduction.map == Map::none};
}

FoldShape shape_of(const Matrix& a, Transposition op, Index columns) {
  if (columns < 0) reject(multiply_routine, "a number of columns that is not negative", std::to_string(columns));
  // Added duplicates are wide, and so no longer of the type of x.
  const Type type = a.view().values.type;
  return {direction_of(a.state().pattern, op == Transposition::none), columns,
          a.is_canonical() || wide_type(type) == type};
}

template <class Byte>
void expect_dense(const char* routine, const std::string& name, const BasicAnyView<Byte>& a, Index rows, Index cols,
                  Type type, Type other) {
  const MatrixView<Byte>& shape = a.layout;
  if (shape.rows != rows || shape.cols != cols || shape.count != 1) {
    reject(routine, name + " to be " + describe_shape(rows, cols, 1),
           describe_shape(shape.rows, shape.cols, shape.count));
  }
  if (a.type == type || a.type == other) return;
  std::string expected = name + " of type " + std::string(to_string(type));
  if (other != type) expected.append(" or ").append(to_string(other));
  reject(routine, expected, std::string(to_string(a.type)));
}

template <class Work, class... Shape>
Index scratch_size(const Matrix& a, const Shape&... shape) {
  return detail::CheckedCall::scratch_size(detail::measure<Work>(a.state().pattern, shape...), 0);
}

/// A call that reads a matrix, and perhaps a dense input, and writes a dense output.
struct SparseCall {
  const char* routine;
  const Queue& queue;
  const Matrix& a;
  const CallOptions& options;
  DenseOutput output;
  std::optional<DenseInput> input{};

  /// Queues use(stream, work), with a Work made from the pattern and `shape`.
  template <class Work, class Use, class... Shape>
  Event submit(Use use, const Shape&... shape) const {
    const Index bytes = detail::measure<Work>(a.state().pattern, shape...);
    Arguments arguments(routine, queue);
    a.state().declare(arguments, queue);
    if (input) reads(arguments, "x", *input);
    arguments.writes("the result", output);
    arguments.uses({routine, options.after, options.scratch, {}, 0, bytes});
    if (output.layout.empty()) return queue.state().submit(options.after, 0, [](std::byte*) {});

    std::byte* const given = options.scratch.data();
    const auto work = [use, shape..., given, pattern = a.state().pattern,
                       &stream = queue.state().stream()](std::byte* pooled) {
      detail::Scratch scratch(given != nullptr ? given : pooled);
      use(stream, Work(scratch, pattern, shape...));
    };
    return queue.state().submit(options.after, given != nullptr ? 0 : bytes, work);
  }
};

}  // namespace

std::string_view to_string(Operation operation) {
  constexpr std::array names{"sum", "prod", "min", "max", "mean", "norm1", "norm2", "norminf", "count_nonzero"};
  return names.at(static_cast<std::size_t>(operation));
}

std::string_view to_string(Map map) {
  constexpr std::array names{"none", "abs", "abs2", "real", "imag", "conj", "exp"};
  return names.at(static_cast<std::size_t>(map));
}

Type result_type(Type values, const Reduction& reduction) {
  const Operation operation = reduction.operation;
  const Type mapped = mapped_type(values, reduction.map);
  if (needs_order(operation) && holds_complex(mapped)) {
    reject(reduce_routine, "real numbers for " + std::string(to_string(operation)),
           std::string(to_string(mapped)) + ", which has no order; map it with abs, abs2, real or imag");
  }
  if (operation == Operation::count_nonzero) return Type::int64;
  if (holds_integers(mapped) && (is_norm(operation) || operation == Operation::mean)) return Type::float64;
  return is_norm(operation) ? real_type(mapped) : mapped;
}

Index result_size(const Matrix& a, const Reduction& reduction) {
  const View& view = a.view();
  const std::optional<int> axis = reduction.axis;
  if (axis && axis != 0 && axis != 1) reject(reduce_routine, "axis 0, 1 or none", std::to_string(*axis));
  const double length = line_length(view, reduction);
  if (needs_order(reduction.operation) && length == 0) {
    reject(reduce_routine, "at least one element for each " + std::string(to_string(reduction.operation)),
           "an empty axis of " + describe_shape(view.rows, view.cols, 1));
  }
  constexpr double most_counted = 0x1p53;  // elements that are not stored are counted in a double
  if (reduction.operation == Operation::count_nonzero && reduction.map == Map::exp && length >= most_counted) {
    reject(reduce_routine, "fewer than 2^53 elements to count", describe_shape(view.rows, view.cols, 1));
  }
  return !axis ? 1 : axis == 0 ? view.cols : view.rows;
}

Event reduce(const Queue& queue, const Matrix& a, const Reduction& reduction, DenseOutput result,
             const CallOptions& options) {
  const Type values = a.view().values.type;
  const Type type = result_type(values, reduction);
  expect_dense(reduce_routine, "the result", result, result_size(a, reduction), 1, type, wide_type(type));
  const Fold fold{reduction.operation, holds_integers(type), holds_complex(mapped_type(values, reduction.map))};
  const Results results{result, fold, line_length(a.view(), reduction), fold.of(apply_map(reduction.map, {}))};
  const Terms terms{{}, reduction.map};
  return SparseCall{reduce_routine, queue, a, options, result}.submit<Folder>(
      [=](Stream& stream, const Folder& folder) { folder.run(stream, terms, results); }, shape_of(a, reduction));
}

Event multiply(const Queue& queue, const Matrix& a, Transposition op, DenseInput x, DenseOutput y,
               const CallOptions& options) {
  const View& view = a.view();
  const Type type = view.values.type;
  const bool plain = op == Transposition::none;
  // A 16-bit type holds few integers, so the caller could not convert them.
  const bool mixed = holds_integers(x.type) && !holds_integers(type) && wide_type(type) != type;
  expect_dense(multiply_routine, "x", x, plain ? view.cols : view.rows, x.layout.cols, type, mixed ? x.type : type);
  expect_dense(multiply_routine, "y", y, plain ? view.rows : view.cols, x.layout.cols,
               holds_integers(type) ? Type::int64 : type, wide_type(type));
  const Terms terms{{}, op == Transposition::conjugate_transpose ? Map::conj : Map::none, x};
  FoldShape shape = shape_of(a, op, x.layout.cols);
  shape.linear = shape.linear && !mixed;
  return SparseCall{multiply_routine, queue, a, options, y, x}.submit<Folder>(
      [=](Stream& stream, const Folder& folder) { folder.run(stream, terms, stored_sums(y)); }, shape);
}

Event to_dense(const Queue& queue, const Matrix& a, DenseOutput dense, const CallOptions& options) {
  const char* const routine = "sparse::to_dense";
  const View& view = a.view();
  expect_dense(routine, "the result", dense, view.rows, view.cols, view.values.type, view.values.type);
  const DenseOutput by_lines{a.state().pattern.by_rows ? dense.layout : dense.layout.transposed(), dense.type};
  const bool checked = sums_may_not_fit(a);
  if (checked) detail::expect_not_recording(routine, queue);
  const Event filled = SparseCall{routine, queue, a, options, dense}.submit<Densifier>(
      [=](Stream& stream, const Densifier& densifier) { densifier.run(stream, by_lines); });
  return checked ? check_sums(routine, queue, a, {filled}) : filled;
}

Index reduce_scratch_size(const Matrix& a, const Reduction& reduction) {
  return scratch_size<Folder>(a, shape_of(a, reduction));
}

Index multiply_scratch_size(const Matrix& a, Transposition op, Index columns) {
  return scratch_size<Folder>(a, shape_of(a, op, columns));
}

Index to_dense_scratch_size(const Matrix& a) { return scratch_size<Densifier>(a); }

}  // namespace verla::sparse
