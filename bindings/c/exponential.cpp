// The C API's matrix exponential.
#include "call.hpp"
#include "exponential/driver.hpp"

using namespace verla;
using namespace verla::c;

verla_status verla_expm(verla_queue* queue, const verla_view* a, const verla_view* x, const verla_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const Operand matrix = call.operand("a", a);
    const Operand result = call.operand("x", x);
    call.expect_apart({}, {result});
    call.complete(queue, call.request(detail::geexp_routine, matrix, result), call.options(options));
  });
}
