// The C API's SVD family.
#include "call.hpp"
#include "svd/drivers.hpp"
#include "verla/operand.hpp"

namespace verla::c {
namespace {

detail::Request cut_as(detail::Request request, const verla_rank_options& given) {
  if (given.rtol != nullptr) detail::set_cut_off(request, "rtol", *given.rtol);
  detail::set_cut_off(request, "atol", given.atol);
  return request;
}

}  // namespace
}  // namespace verla::c

using namespace verla;
using namespace verla::c;

verla_status verla_svd(verla_queue* queue, const verla_view* a, const verla_view* u, const verla_view* s,
                       const verla_view* vh, const verla_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const Operand matrix = call.operand("a", a);
    const Operand values = call.vector("s", s);
    const bool with_vectors = u != nullptr || vh != nullptr;
    const Operand no_rows{{column_major<std::byte>(nullptr, 0, a->cols, a->count), matrix.type}, ""};
    const Operand left = with_vectors ? call.operand("u", u) : no_columns(matrix, matrix.type);
    const Operand right = with_vectors ? call.operand("vh", vh) : no_rows;
    call.expect_apart({}, {left, values, right});
    call.complete(queue, call.request(detail::gesdd_routine, matrix, left, values, right), call.options(options));
  });
}

verla_status verla_check_svd(verla_queue* queue, const verla_view* a, const verla_view* u, const verla_view* s,
                             const verla_view* vh, const verla_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const Operand matrix = call.operand("a", a);
    const Operand left = call.operand("u", u);
    const Operand values = call.vector("s", s);
    const Operand right = call.operand("vh", vh);
    call.complete(queue, call.request(detail::check_svd_routine, matrix, left, values, right), call.options(options));
  });
}

verla_status verla_polar(verla_queue* queue, int32_t side, const verla_view* a, const verla_view* u,
                         const verla_view* p, const verla_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const Operand matrix = call.operand("a", a);
    const Operand unitary = call.operand("u", u);
    const Operand definite = call.operand("p", p);
    call.expect_apart({}, {unitary, definite});
    Spares spares(matrix);
    auto request = call.request(detail::polar_routine, matrix, unitary, definite, spares.singular_values());
    call.complete(queue, request.set("side", call.choice("a verla_side", side, Side::right)), call.options(options));
  });
}

verla_status verla_pinv(verla_queue* queue, const verla_view* a, const verla_view* x,
                        const verla_rank_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const verla_rank_options given = call.options(options);
    const Operand matrix = call.operand("a", a);
    const Operand inverse = call.operand("x", x);
    call.expect_apart({}, {inverse});
    Spares spares(matrix);
    const auto request =
        call.request(detail::pinv_routine, matrix, inverse, spares.ranks(given.ranks), spares.singular_values());
    call.complete(queue, cut_as(request, given), given);
  });
}

verla_status verla_gelsd(verla_queue* queue, const verla_view* a, const verla_view* b, const verla_view* x,
                         const verla_view* s, const verla_view* residual_norms, const verla_rank_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const verla_rank_options given = call.options(options);
    const Operand matrix = call.operand("a", a);
    const Operand sides = call.operand("b", b);
    const Operand solution = call.operand("x", x);
    Spares spares(matrix);
    const Operand values = s != nullptr ? call.vector("s", s) : spares.singular_values();
    const Operand norms =
        residual_norms != nullptr ? call.vector("residual_norms", residual_norms) : spares.reals(b->cols);
    call.expect_apart({}, {solution, values, norms});
    const auto request =
        call.request(detail::gelsd_routine, matrix, sides, solution, spares.ranks(given.ranks), norms, values);
    call.complete(queue, cut_as(request, given), given);
  });
}
