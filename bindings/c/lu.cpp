// The C API's LU family.
#include "verla/lu.hpp"

#include "call.hpp"
#include "lu/drivers.hpp"

namespace verla::c {
namespace {

static_assert(VERLA_SINGULAR == static_cast<int>(Status::singular));
static_assert(VERLA_UPPER_TRIANGULAR == static_cast<int>(Assume::upper_triangular));

/// An option that the routine lacks is refused, since to ignore it would answer another question.
void complete_lu(const Call& call, const verla_queue* queue, detail::Request request, const verla_lu_options* options) {
  const verla_lu_options given = call.options(options);
  if (request.routine == &detail::gesv_routine) {
    request.set("assume", call.choice("a verla_assume", given.assume, Assume::upper_triangular));
    request.set("triangle", call.choice("a verla_triangle", given.triangle, Triangle::upper));
  } else if (given.assume != VERLA_GENERAL || given.triangle != VERLA_BOTH) {
    call.reject("a general matrix", "`assume` or `triangle`, which are for verla_solve");
  }
  if (given.rcond != nullptr) {
    if (request.routine == &detail::getrf_routine) call.reject("no rcond, which is for systems and inverses", "one");
    detail::set_least_rcond(request, *given.rcond);
  }
  call.complete(queue, request, given);
}

}  // namespace
}  // namespace verla::c

using namespace verla;
using namespace verla::c;

verla_status verla_lu_factor(verla_queue* queue, const verla_view* a, const verla_view* lu, const verla_view* pivots,
                             const verla_lu_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const Operand matrix = call.operand("a", a);
    const Operand factors = call.operand("lu", lu);
    const Operand exchanges = call.vector("pivots", pivots);
    call.expect_apart({}, {factors, exchanges});
    complete_lu(call, queue, call.request(detail::getrf_routine, matrix, factors, exchanges), options);
  });
}

verla_status verla_lu_solve(verla_queue* queue, int32_t form, const verla_view* lu, const verla_view* pivots,
                            const verla_view* b, const verla_view* x, const verla_lu_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const Operand factors = call.operand("lu", lu);
    const Operand exchanges = call.vector("pivots", pivots);
    const Operand sides = call.operand("b", b);
    const Operand solution = call.operand("x", x);
    call.expect_apart({}, {solution});
    auto request = call.request(detail::getrs_routine, factors, exchanges, sides, solution);
    complete_lu(call, queue, request.set("form", call.choice("a verla_form", form, Form::adjoint)), options);
  });
}

verla_status verla_solve(verla_queue* queue, const verla_view* a, const verla_view* b, const verla_view* x,
                         const verla_lu_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const Operand matrix = call.operand("a", a);
    const Operand sides = call.operand("b", b);
    const Operand solution = call.operand("x", x);
    call.expect_apart({}, {solution});
    complete_lu(call, queue, call.request(detail::gesv_routine, matrix, sides, solution), options);
  });
}

verla_status verla_inv(verla_queue* queue, const verla_view* a, const verla_view* x, const verla_lu_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const Operand matrix = call.operand("a", a);
    const Operand inverse = call.operand("x", x);
    call.expect_apart({}, {inverse});
    complete_lu(call, queue, call.request(detail::geinv_routine, matrix, inverse), options);
  });
}

verla_status verla_det(verla_queue* queue, const verla_view* a, const verla_view* values,
                       const verla_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const Operand matrix = call.operand("a", a);
    const Operand products = call.vector("values", values);
    call.expect_apart({}, {products});
    call.complete(queue, call.request(detail::gedet_routine, matrix, products), call.options(options));
  });
}

verla_status verla_slogdet(verla_queue* queue, const verla_view* a, const verla_view* signs,
                           const verla_view* logarithms, const verla_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const Operand matrix = call.operand("a", a);
    const Operand phases = call.vector("signs", signs);
    const Operand sizes = call.vector("logarithms", logarithms);
    call.expect_apart({}, {phases, sizes});
    call.complete(queue, call.request(detail::gelogdet_routine, matrix, phases, sizes), call.options(options));
  });
}
