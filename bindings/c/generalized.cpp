// The C API's generalized eigenproblem.
#include "call.hpp"
#include "generalized/drivers.hpp"
#include "verla/operand.hpp"

using namespace verla;
using namespace verla::c;

verla_status verla_eigh_generalized(verla_queue* queue, const verla_view* a, const verla_view* b, const verla_view* w,
                                    const verla_view* v, const verla_generalized_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const verla_generalized_options given = call.options(options);
    const Operand matrix = call.operand("a", a);
    const Operand metric = call.operand("b", b);
    const Operand values = call.vector("w", w);
    const Operand vectors = v != nullptr ? call.operand("v", v) : no_columns(matrix, matrix.type);
    call.expect_apart({}, {values, vectors});
    call.expect_between("a type", given.type, 0, 3);
    if (given.rtol != nullptr && given.factor != nullptr) call.reject("rtol or a factor", "both");
    if (given.rtol == nullptr && given.ranks != nullptr) call.reject("rtol, for ranks", "a null pointer");
    Spares spares(matrix);
    auto request = call.request(detail::hegvd_routine, matrix, metric, values, vectors);
    if (given.factor != nullptr) {
      request = call.request(detail::hegvd_factored_routine, matrix, metric, call.operand("factor", given.factor),
                             values, vectors);
    } else if (given.rtol != nullptr) {
      request =
          call.request(detail::hegvd_truncated_routine, matrix, metric, values, vectors, spares.ranks(given.ranks));
      request.set("rtol", *given.rtol);
    }
    request.set("triangle", call.choice("a verla_triangle", given.triangle, Triangle::upper));
    call.complete(queue, request.set("type", std::max(given.type, 1)).set("first", given.first), given);
  });
}
