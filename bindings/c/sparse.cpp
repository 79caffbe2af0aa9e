// The C API's sparse matrices.
#include "call.hpp"
#include "verla/operand.hpp"

struct verla_sparse {
  verla::sparse::Matrix matrix;
};

namespace verla::c {
namespace {

static_assert(VERLA_COUNT_NONZERO == static_cast<int>(sparse::Operation::count_nonzero));
static_assert(VERLA_EXP == static_cast<int>(sparse::Map::exp));
static_assert(VERLA_INT64 - VERLA_FLOAT16 == static_cast<int>(Type::int64));

sparse::Reduction reduction_of(const Call& call, std::int32_t operation, std::int32_t map, std::int32_t axis) {
  call.expect_between("a verla_axis", axis, VERLA_WHOLE_MATRIX, VERLA_EACH_ROW);
  return {call.choice("a verla_operation", operation, sparse::Operation::count_nonzero),
          axis == VERLA_WHOLE_MATRIX ? std::nullopt : std::optional(axis),
          call.choice("a verla_map", map, sparse::Map::exp)};
}

sparse::View view_of(const Call& call, const verla_sparse_view& a) {
  const sparse::Format format = call.choice("a verla_format", a.format, sparse::Format::coo);
  const Type index = call.type(a.index_type);
  const Index lines = format == sparse::Format::csr ? a.rows : a.cols;
  const Index outer = format == sparse::Format::coo ? a.entries : std::min(lines, INT64_MAX - 1) + 1;
  return {format,
          a.rows,
          a.cols,
          {a.outer, outer, index},
          {a.inner, a.entries, index},
          {a.values, a.entries, call.type(a.value_type)},
          a.base};
}

}  // namespace
}  // namespace verla::c

using namespace verla;
using namespace verla::c;

verla_status verla_sparse_create(verla_queue* queue, const verla_sparse_view* arrays, verla_sparse** matrix) {
  return Call::run(__func__, [&](const Call& call) {
    call.present("a place for the matrix", matrix) = nullptr;
    *matrix = new verla_sparse{sparse::Matrix::copy(call.queue(queue), view_of(call, call.present("arrays", arrays)))};
  });
}

void verla_sparse_destroy(verla_sparse* matrix) { delete matrix; }

verla_status verla_sparse_result_type(int32_t value_type, int32_t operation, int32_t map, int32_t* type) {
  return Call::run(__func__, [&](const Call& call) {
    const Type result = result_type(call.type(value_type), reduction_of(call, operation, map, VERLA_WHOLE_MATRIX));
    call.present("a place for the type", type) = VERLA_FLOAT16 + static_cast<int>(result);
  });
}

verla_status verla_sparse_reduce(verla_queue* queue, const verla_sparse* a, int32_t operation, int32_t map,
                                 int32_t axis, const verla_view* result) {
  return Call::run(__func__, [&](const Call& call) {
    const Queue& on = call.queue(queue);
    const Staged output(on, call.vector("result", result), Staged::Contents::overwritten);
    reduce(on, call.present("a matrix", a).matrix, reduction_of(call, operation, map, axis), output).wait();
    output.deliver();
  });
}

verla_status verla_sparse_multiply(verla_queue* queue, const verla_sparse* a, int32_t form, const verla_view* x,
                                   const verla_view* y) {
  return Call::run(__func__, [&](const Call& call) {
    using enum sparse::Transposition;
    const Queue& on = call.queue(queue);
    const Form as = call.choice("a verla_form", form, Form::adjoint);
    if (as == Form::conjugated) call.reject("a plain, transposed or adjoint form", "VERLA_CONJUGATED");
    const Staged input(on, call.operand("x", x));
    const Staged output(on, call.operand("y", y), Staged::Contents::overwritten);
    const auto op = as == Form::plain ? none : as == Form::transposed ? transpose : conjugate_transpose;
    multiply(on, call.present("a matrix", a).matrix, op, {input.layout, input.type}, output).wait();
    output.deliver();
  });
}
