// The C API's functions of Hermitian matrices.
#include "verla/functions.hpp"

#include "functions/drivers.hpp"
#include "svd/drivers.hpp"
#include "value_level.hpp"

using namespace verla;
using namespace verla::c;

static_assert(VERLA_PSEUDO_INVERSE == static_cast<int>(Function::pseudo_inverse));

verla_status verla_hermitian_function(verla_queue* queue, int32_t function, double exponent, const verla_view* a,
                                      const verla_view* x, const verla_function_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const verla_function_options given = call.options(options);
    const Operand matrix = call.operand("a", a);
    const Operand result = call.operand("x", x);
    call.expect_apart({}, {result});
    Spares spares(matrix);
    auto request = call.request(detail::hefun_routine, matrix, result, spares.ranks(given.ranks), spares.reals(0),
                                no_columns(matrix, matrix.type));
    request.set("function", call.choice("a verla_function", function, Function::pseudo_inverse));
    request.set("triangle", call.choice("a verla_triangle", given.triangle, Triangle::upper));
    if (function == VERLA_POWER) request.set("exponent", exponent);
    if (given.rtol != nullptr) detail::set_cut_off(request, "rtol", *given.rtol);
    if (given.atol != nullptr) detail::set_cut_off(request, "atol", *given.atol);
    call.complete(queue, request.set("shift", given.shift), given);
  });
}

verla_status verla_funmh(verla_queue* queue, double (*f)(double, void*), void* context, const verla_view* a,
                         const verla_view* x, const verla_function_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const verla_function_options given = call.options(options);
    const Operand matrix = call.operand("a", a);
    const Operand result = call.operand("x", x, matrix.type);
    call.present("a function", f);
    call.expect_shape(result, a->rows, a->cols, a->count);
    call.expect_apart({}, {result});
    if (given.shift != 0 || given.rtol != nullptr || given.atol != nullptr || given.ranks != nullptr)
      call.reject("no shift, cut-off or ranks", "one of them");
    const FunmhOptions chosen{call.choice("a verla_triangle", given.triangle, Triangle::upper), given.skip_check == 0};
    call.with_scalar(matrix, [&]<class T>() {
      report_to(given.reports, a->count, [&] {
        const auto found =
            funmh(call.queue(queue), matrix.as<T>(), [&](double value) { return f(value, context); }, chosen);
        call.queue(queue).copy<T>(found.x, result.as<T>()).wait();
        return found.report;
      });
    });
  });
}
