// The C API's checked routines.
#include <algorithm>

#include "call.hpp"
#include "lstsq/driver.hpp"
#include "qr/drivers.hpp"
#include "value_level.hpp"
#include "verla/eigen.hpp"

namespace verla::c {
namespace {

static_assert(VERLA_CHECK_FAILED == static_cast<int>(Status::check_failed));

/// The columns that hold reflectors, or all if tau is too long.
AnyView reflectors_of(AnyView a, const AnyView& tau) {
  a.layout.cols = std::min(a.layout.cols, tau.layout.rows);
  return a;
}

Subset subset_of(const Call& call, const verla_eigh_options& options, Index length) {
  const verla_subset kind = call.choice("a verla_subset", options.subset, VERLA_BY_VALUE);
  if (kind == VERLA_BY_INDEX)
    return IndexRange{options.first, std::min(options.first, INT64_MAX - length) + length - 1};
  if (kind == VERLA_ALL) return {};
  call.present("a place for the number found", options.found);
  return ValueInterval{options.low, options.high};
}

void solve_eigenproblem(const Call& call, const Queue& queue, const Operand& a, const Operand& w, const Operand& v,
                        const verla_eigh_options& given) {
  const Index room = w.layout.rows;
  const EighOptions options{.triangle = call.choice("a verla_triangle", given.triangle, Triangle::upper),
                            .check = given.skip_check == 0,
                            .subset = subset_of(call, given, room)};
  call.expect_shape(w, given.subset == VERLA_ALL ? a.layout.rows : room, 1, a.layout.count);
  call.expect_apart({}, {w, v});
  call.with_scalar(a, [&]<class T>() {
    const auto deliver = [&](const Vector<Real<T>>& values) {
      if (given.found != nullptr) *given.found = values.size;
      if (values.size > room)
        call.reject("room for " + std::to_string(values.size) + " eigenvalues", std::to_string(room));
      queue.copy<Real<T>>(values, w.as<Real<T>>().column(0).slice(0, values.size)).wait();
    };
    report_to(given.reports, a.layout.count, [&] {
      if (v.layout.cols == 0) {
        const auto [values, report] = eigvalsh(queue, a.as<T>(), options);
        deliver(values);
        return report;
      }
      const auto [values, vectors, report] = eigh(queue, a.as<T>(), options);
      deliver(values);
      queue.copy<T>(vectors, v.as<T>().columns(0, values.size)).wait();
      return report;
    });
  });
}

}  // namespace
}  // namespace verla::c

using namespace verla;
using namespace verla::c;

verla_status verla_eigh(verla_queue* queue, const verla_view* a, const verla_view* w, const verla_view* v,
                        const verla_eigh_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const Operand matrix = call.operand("a", a);
    const Operand values = call.vector("w", w, real_type(matrix.type));
    const Operand vectors = v != nullptr ? call.operand("v", v, matrix.type) : no_columns(matrix, matrix.type);
    if (v != nullptr) call.expect_shape(vectors, a->rows, w->rows, a->count);
    solve_eigenproblem(call, call.queue(queue), matrix, values, vectors, call.options(options));
  });
}

verla_status verla_qr(verla_queue* queue, const verla_view* a, const verla_view* q, const verla_view* r,
                      const verla_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const Operand matrix = call.operand("a", a);
    const Operand basis = q != nullptr ? call.operand("q", q) : no_columns(matrix, matrix.type);
    const Operand triangle = call.operand("r", r);
    call.expect_apart({}, {basis, triangle});
    call.complete(queue, call.request(detail::factor_qr_routine, matrix, basis, triangle), call.options(options));
  });
}

verla_status verla_geqrf(verla_queue* queue, const verla_view* a, const verla_view* tau, const verla_view* pivots,
                         const verla_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const Operand matrix = call.operand("a", a);
    const Operand factors = call.vector("tau", tau);
    const Operand order = pivots != nullptr ? call.vector("pivots", pivots) : no_columns(matrix, Type::int64);
    const detail::Routine& routine = pivots != nullptr ? detail::geqp3_routine : detail::geqrf_routine;
    call.expect_apart({}, {matrix, factors, order});
    call.complete(queue, call.request(routine, matrix, matrix, factors, order), call.options(options));
  });
}

verla_status verla_ungqr(verla_queue* queue, const verla_view* a, const verla_view* tau, const verla_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const Operand matrix = call.operand("a", a);
    const Operand factors = call.vector("tau", tau);
    call.expect_apart({factors}, {matrix});
    call.complete(queue, call.request(detail::ungqr_routine, reflectors_of(matrix, factors), factors, matrix),
                  call.options(options));
  });
}

verla_status verla_unmqr(verla_queue* queue, int32_t side, int32_t form, const verla_view* a, const verla_view* tau,
                         const verla_view* c, const verla_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const Operand matrix = call.operand("a", a);
    const Operand factors = call.vector("tau", tau);
    const Operand target = call.operand("c", c);
    call.expect_apart({matrix, factors}, {target});
    auto request = call.request(detail::unmqr_routine, reflectors_of(matrix, factors), factors, target, target);
    request.set("side", call.choice("a verla_side", side, Side::right));
    request.set("form", call.choice("a verla_form", form, Form::adjoint));
    call.complete(queue, request, call.options(options));
  });
}

verla_status verla_lstsq(verla_queue* queue, const verla_view* a, const verla_view* b, const verla_view* x,
                         const verla_lstsq_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const verla_lstsq_options given = call.options(options);
    const Operand matrix = call.operand("a", a);
    const Operand sides = call.operand("b", b);
    const Operand solution = call.operand("x", x);
    call.expect_apart({}, {solution});
    Spares spares(matrix);
    auto request =
        call.request(detail::gelsy_routine, matrix, sides, solution, spares.ranks(given.ranks), spares.reals(b->cols));
    if (given.rcond != nullptr) request = detail::cut_at_rcond(request, *given.rcond, spares.singular_values());
    call.complete(queue, request, given);
  });
}
