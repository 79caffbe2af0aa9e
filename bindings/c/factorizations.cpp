// The C API's checked routines.
#include <algorithm>

#include "call.hpp"
#include "runtime/reports.hpp"
#include "verla/eigen.hpp"
#include "verla/least_squares.hpp"

namespace verla::c {
namespace {

static_assert(VERLA_CHECK_FAILED == static_cast<int>(Status::check_failed));

verla_report translated(const Report& report) {
  return {static_cast<std::int32_t>(report.status), report.residual, report.orthogonality};
}

/// Runs a routine of the value level. If that throws it has delivered nothing, so its sound members stay `not_run`.
void report_to(verla_report* reports, Index count, const std::function<BatchReport()>& solve) {
  if (reports == nullptr) {
    solve();
    return;
  }
  std::fill_n(reports, count, verla_report{});
  try {
    std::ranges::transform(solve().members, reports, translated);
  } catch (const NumericalError& error) {
    for (const auto& [index, report] : error.failures()) reports[index] = translated(report);
    throw;
  }
}

/// Runs a routine of the queue level, which fills the outputs of a failed member with NaN.
void run_in_place(const char* routine, const Queue& queue, const verla_options& options,
                  std::initializer_list<const Staged*> outputs,
                  const std::function<Event(const FactorOptions&)>& launch) {
  const Vector<Report> on_device(queue, (*outputs.begin())->layout.count);
  launch({.reports = on_device, .check = options.skip_check == 0}).wait();
  const std::vector<Report> reports = on_device.to_host();
  for (const Staged* output : outputs) output->deliver();
  if (options.reports != nullptr) std::ranges::transform(reports, options.reports, translated);
  detail::demand_success(routine, reports);
}

Type real_type(Type type) {
  return sparse::with_type(type, []<class T>() { return sparse::type_of<Real<T>>; });
}

/// What stands for an output that the caller does not want.
Operand no_columns(const Operand& a, Type type) {
  return {{column_major<std::byte>(nullptr, a.layout.rows, 0, a.layout.count), type}, ""};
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
    const Queue& on = call.queue(queue);
    const verla_options given = call.options(options);
    const Operand matrix = call.operand("a", a);
    const Operand basis = q != nullptr ? call.operand("q", q, matrix.type) : no_columns(matrix, matrix.type);
    const Operand triangle = call.operand("r", r, matrix.type);
    const QrMode mode = q == nullptr ? QrMode::r : q->cols == a->rows ? QrMode::complete : QrMode::reduced;
    const Index k = mode == QrMode::complete ? a->rows : std::min(a->rows, a->cols);
    if (q != nullptr) call.expect_shape(basis, a->rows, k, a->count);
    call.expect_shape(triangle, k, a->cols, a->count);
    call.expect_apart({}, {basis, triangle});
    call.with_scalar(matrix, [&]<class T>() {
      report_to(given.reports, a->count, [&] {
        const QrFactors<T> factors = qr(on, matrix.as<T>(), {.mode = mode, .check = given.skip_check == 0});
        copy(on, factors.q, basis);
        copy(on, factors.r, triangle);
        return factors.report;
      });
    });
  });
}

verla_status verla_geqrf(verla_queue* queue, const verla_view* a, const verla_view* tau, const verla_view* pivots,
                         const verla_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const Queue& on = call.queue(queue);
    const Operand matrix = call.operand("a", a);
    const Operand factors = call.vector("tau", tau, matrix.type);
    const Operand order =
        pivots != nullptr ? call.vector("pivots", pivots, Type::int64) : no_columns(matrix, Type::int64);
    call.expect_apart({}, {matrix, factors, order});
    const Staged packed(on, matrix);
    const Staged taus(on, factors, Staged::Contents::overwritten);
    const Staged columns(on, order, Staged::Contents::overwritten);
    call.with_scalar(matrix, [&]<class T>() {
      run_in_place("geqrf", on, call.options(options), {&packed, &taus, &columns}, [&](const FactorOptions& chosen) {
        return pivots != nullptr
                   ? geqp3(on, packed.as<T>(), columns.as<Index>().column(0), taus.as<T>().column(0), chosen)
                   : geqrf(on, packed.as<T>(), taus.as<T>().column(0), chosen);
      });
    });
  });
}

verla_status verla_ungqr(verla_queue* queue, const verla_view* a, const verla_view* tau, const verla_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const Queue& on = call.queue(queue);
    const Operand matrix = call.operand("a", a);
    const Operand factors = call.vector("tau", tau, matrix.type);
    call.expect_apart({factors}, {matrix});
    const Staged packed(on, matrix);
    const Staged taus(on, factors);
    call.with_scalar(matrix, [&]<class T>() {
      run_in_place("ungqr", on, call.options(options), {&packed}, [&](const FactorOptions& chosen) {
        return ungqr<T>(on, packed.as<T>(), taus.as<T>().column(0), chosen);
      });
    });
  });
}

verla_status verla_unmqr(verla_queue* queue, int32_t side, int32_t form, const verla_view* a, const verla_view* tau,
                         const verla_view* c, const verla_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const Queue& on = call.queue(queue);
    const Side from = call.choice("a verla_side", side, Side::right);
    const Form as = call.choice("a verla_form", form, Form::adjoint);
    const Operand matrix = call.operand("a", a);
    const Operand factors = call.vector("tau", tau, matrix.type);
    const Operand target = call.operand("c", c, matrix.type);
    call.expect_apart({matrix, factors}, {target});
    const Staged packed(on, matrix);
    const Staged taus(on, factors);
    const Staged product(on, target);
    call.with_scalar(matrix, [&]<class T>() {
      run_in_place("unmqr", on, call.options(options), {&product}, [&](const FactorOptions& chosen) {
        return unmqr<T>(on, from, as, packed.as<T>(), taus.as<T>().column(0), product.as<T>(), chosen);
      });
    });
  });
}

verla_status verla_lstsq(verla_queue* queue, const verla_view* a, const verla_view* b, const verla_view* x,
                         const verla_lstsq_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const Queue& on = call.queue(queue);
    const verla_lstsq_options given = call.options(options);
    const Operand matrix = call.operand("a", a);
    const Operand sides = call.operand("b", b, matrix.type);
    const Operand solution = call.operand("x", x, matrix.type);
    call.expect_shape(solution, a->cols, b->cols, a->count);
    LstsqOptions chosen{.check = given.skip_check == 0};
    if (given.rcond != nullptr) chosen.rcond = *given.rcond;
    call.with_scalar(matrix, [&]<class T>() {
      report_to(given.reports, a->count, [&] {
        const LeastSquares<T> fit = lstsq(on, matrix.as<T>(), sides.as<T>(), chosen);
        copy(on, fit.x, solution);
        if (given.ranks != nullptr) std::ranges::copy(fit.ranks, given.ranks);
        return fit.report;
      });
    });
  });
}
