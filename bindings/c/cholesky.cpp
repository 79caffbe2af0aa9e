// The C API's Cholesky family.
#include "call.hpp"
#include "cholesky/drivers.hpp"
#include "verla/operand.hpp"

using namespace verla;
using namespace verla::c;

static_assert(VERLA_NOT_POSITIVE_DEFINITE == static_cast<int>(Status::not_positive_definite));

verla_status verla_cholesky(verla_queue* queue, const verla_view* a, const verla_view* factor, const verla_view* pivots,
                            const verla_cholesky_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const verla_cholesky_options given = call.options(options);
    const Operand matrix = call.operand("a", a);
    const Operand triangle = call.operand("factor", factor);
    call.expect_apart({}, {triangle});
    auto request = call.request(detail::potrf_routine, matrix, triangle);
    std::vector<Index> ranks(pivots != nullptr && given.ranks == nullptr ? a->count : 0);
    if (pivots != nullptr) {
      const Operand order = call.vector("pivots", pivots);
      call.expect_apart({triangle}, {order});
      request = call.request(detail::pstrf_routine, matrix, triangle, order,
                             contiguous(given.ranks != nullptr ? given.ranks : ranks.data(), 1, a->count));
      if (given.tolerance != nullptr) detail::set_pivot_tolerance(request, *given.tolerance);
    } else if (given.tolerance != nullptr || given.ranks != nullptr) {
      call.reject("pivots, for a tolerance or ranks", "a null pointer");
    }
    request.set("triangle", call.choice("a verla_triangle", given.triangle, Triangle::upper));
    call.complete(queue, request.set("upper", given.upper != 0), given);
  });
}

verla_status verla_cho_solve(verla_queue* queue, const verla_view* factor, const verla_view* b, const verla_view* x,
                             const verla_cholesky_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const verla_cholesky_options given = call.options(options);
    const Operand triangle = call.operand("factor", factor);
    const Operand sides = call.operand("b", b);
    const Operand solution = call.operand("x", x);
    call.expect_apart({}, {solution});
    call.complete(queue, call.request(detail::potrs_routine, triangle, sides, solution).set("upper", given.upper != 0),
                  given);
  });
}
