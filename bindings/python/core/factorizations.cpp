// The checked routines. Those that return an Event are of the queue level. The others wait, and throw for every
// matrix that failed.
#include <functional>

#include "module.hpp"

namespace verla::python {
namespace {

/// Gives the address of that many bytes from the caller's own allocator. Without one, the queue's pool serves.
using Allocator = const std::optional<nb::callable>&;

template <class Result>
Result call_back(const nb::callable& function, Index argument) {
  return Detached::with_gil([&] { return nb::cast<Result>(function(argument)); });
}

std::span<std::byte> scratch_from(Allocator allocator, const std::function<Index()>& measure) {
  if (!allocator) return {};
  const Index bytes = measure();
  return {std::bit_cast<std::byte*>(call_back<std::uintptr_t>(*allocator, bytes)), static_cast<std::size_t>(bytes)};
}

std::span<Report> reports_in(const Array* reports) {
  return reports != nullptr ? reports->reports() : std::span<Report>{};
}

template <class T>
void deliver(const Queue& queue, MatrixView<T> from, const Array& to) {
  queue.copy<T>(from, to.matrices<T>()).wait();
}

void deliver(const Queue& queue, const BatchReport& report, const Array& to) {
  const std::span<Report> reports = to.reports();
  queue
      .copy<Report>(contiguous(report.members.data(), std::ssize(report.members)),
                    contiguous(reports.data(), std::ssize(reports)))
      .wait();
}

QrMode mode_of(const Array& a, const Array& q) {
  return q.layout.cols == a.layout.rows            ? QrMode::complete
         : q.layout.cols == 0 && a.layout.cols > 0 ? QrMode::r
                                                   : QrMode::reduced;
}

HeldEvent start_eigh(const HeldQueue& queue, const Array& a, const Array& w, const Array* v, const Array* reports,
                     Triangle triangle, bool check, Allocator allocator) {
  return with_scalar(a, [&]<class T>() {
    const auto size = v != nullptr ? heevd_scratch_size<T> : heevd_values_scratch_size<T>;
    const HeevdOptions options{
        .scratch = scratch_from(allocator, [&] { return size(*queue, a.layout.rows, a.layout.count); }),
        .reports = reports_in(reports),
        .triangle = triangle,
        .check = check};
    return hand_over(queue, v != nullptr
                                ? heevd<T>(*queue, a.matrices<T>(), w.vectors<Real<T>>(), v->matrices<T>(), options)
                                : heevd_values(*queue, a.matrices<T>(), w.vectors<Real<T>>(), options));
  });
}

/// `outputs` gives w, and v if it is wanted, for a number of eigenvalues.
Status solve_eigh(const HeldQueue& queue, const Array& a, bool with_vectors, Triangle triangle, bool check,
                  std::optional<std::tuple<Index, Index>> by_index, std::optional<std::tuple<double, double>> by_value,
                  const nb::callable& make_outputs) {
  const auto outputs = [&](Index found) { return call_back<std::vector<Array>>(make_outputs, found); };
  EighOptions options{.triangle = triangle, .check = check};
  if (by_index) options.subset = IndexRange{std::get<0>(*by_index), std::get<1>(*by_index)};
  if (by_value) options.subset = ValueInterval{std::get<0>(*by_value), std::get<1>(*by_value)};
  return with_scalar(a, [&]<class T>() {
    if (!with_vectors) {
      const auto spectrum = eigvalsh(*queue, a.matrices<T>(), options);
      deliver(*queue, as_columns(spectrum.eigenvalues), outputs(spectrum.eigenvalues.size).at(0));
      return spectrum.report.status;
    }
    const auto system = eigh(*queue, a.matrices<T>(), options);
    const std::vector<Array> to = outputs(system.eigenvalues.size);
    deliver(*queue, as_columns(system.eigenvalues), to.at(0));
    deliver(*queue, system.eigenvectors, to.at(1));
    return system.report.status;
  });
}

HeldEvent start_qr(const HeldQueue& queue, const Array& a, const Array& q, const Array& r, const Array* reports,
                   bool check, Allocator allocator) {
  return with_scalar(a, [&]<class T>() {
    const auto size = [&] {
      return factor_qr_scratch_size<T>(*queue, mode_of(a, q), a.layout.rows, a.layout.cols, a.layout.count);
    };
    return hand_over(
        queue,
        factor_qr<T>(*queue, a.matrices<T>(), q.matrices<T>(), r.matrices<T>(),
                     {.scratch = scratch_from(allocator, size), .reports = reports_in(reports), .check = check}));
  });
}

Status solve_qr(const HeldQueue& queue, const Array& a, const Array& q, const Array& r, const Array* pivots,
                bool check) {
  return with_scalar(a, [&]<class T>() {
    const QrOptions options{.mode = mode_of(a, q), .check = check};
    const auto deliver_factors = [&](const auto& factors) {
      deliver(*queue, factors.q, q);
      deliver(*queue, factors.r, r);
      return factors.report.status;
    };
    if (pivots == nullptr) return deliver_factors(qr(*queue, a.matrices<T>(), options));
    const auto factors = pivoted_qr(*queue, a.matrices<T>(), options);
    deliver(*queue, as_columns(factors.pivots), *pivots);
    return deliver_factors(factors);
  });
}

Status solve_lstsq(const HeldQueue& queue, const Array& a, const Array& b, const Array& x, const Array& norms,
                   const Array& ranks, std::optional<double> rcond, bool check) {
  return with_scalar(a, [&]<class T>() {
    auto fit = lstsq(*queue, a.matrices<T>(), b.matrices<T>(), {.rcond = rcond, .check = check});
    deliver(*queue, fit.x, x);
    deliver(*queue, as_columns(fit.residual_norms), norms);
    deliver(*queue, column_major(fit.ranks.data(), std::ssize(fit.ranks), 1), ranks);
    return fit.report.status;
  });
}

/// Runs a routine that overwrites its argument on `work`, after copying `input` there.
void run_on_copy(const Queue& queue, const Array& input, const Array& work, bool check,
                 const std::function<Event(const FactorOptions&)>& routine) {
  const Vector<Report> reports(queue, work.layout.count);
  Array target = work;
  target.layout.cols = input.layout.cols;
  copy_array(queue, input, target).wait();
  routine({.reports = reports, .check = check}).wait();

  std::vector<NumericalError::Failure> failures;
  for (Index member = 0; const Report& report : reports.to_host()) {
    if (!succeeded(report.status)) failures.push_back({member, report});
    ++member;
  }
  if (!failures.empty()) throw NumericalError("a matrix failed", std::move(failures));
}

void pack_qr(const HeldQueue& queue, const Array& a, const Array& packed, const Array& tau, const Array* pivots,
             bool check) {
  run_on_copy(*queue, a, packed, check, [&](const FactorOptions& options) {
    return with_scalar(a, [&]<class T>() {
      return pivots != nullptr
                 ? geqp3(*queue, packed.matrices<T>(), pivots->vectors<Index>(), tau.vectors<T>(), options)
                 : geqrf(*queue, packed.matrices<T>(), tau.vectors<T>(), options);
    });
  });
}

void form_q(const HeldQueue& queue, const Array& reflectors, const Array& tau, const Array& q, bool check) {
  run_on_copy(*queue, reflectors, q, check, [&](const FactorOptions& options) {
    return with_scalar(q, [&]<class T>() { return ungqr(*queue, q.matrices<T>(), tau.vectors<T>(), options); });
  });
}

void apply_q(const HeldQueue& queue, const Array& reflectors, const Array& tau, const Array& c, const Array& product,
             Side side, Form form, bool check) {
  run_on_copy(*queue, c, product, check, [&](const FactorOptions& options) {
    return with_scalar(c, [&]<class T>() {
      return unmqr(*queue, side, form, reflectors.matrices<T>(), tau.vectors<T>(), product.matrices<T>(), options);
    });
  });
}

void judge_eigh(const HeldQueue& queue, const Array& a, const Array& w, const Array& v, const Array& reports,
                Triangle triangle, std::uint64_t seed) {
  with_scalar(a, [&]<class T>() {
    deliver(*queue, check_eigh(*queue, a.matrices<T>(), w.vectors<Real<T>>(), v.matrices<T>(), {triangle, seed}),
            reports);
  });
}

void judge_qr(const HeldQueue& queue, const Array& a, const Array& q, const Array& r, const Array& reports,
              std::uint64_t seed) {
  with_scalar(a, [&]<class T>() {
    deliver(*queue, check_qr(*queue, a.matrices<T>(), q.matrices<T>(), r.matrices<T>(), {seed}), reports);
  });
}

}  // namespace

void bind_factorizations(nb::module_& module) {
  const nb::arg given;
  const auto optional = nb::arg().none();
  module.def("start_eigh", start_eigh, given, given, given, optional, optional, given, given, optional, WithoutGil());
  module.def("solve_eigh", solve_eigh, given, given, given, given, given, optional, optional, given, WithoutGil());
  module.def("start_qr", start_qr, given, given, given, given, optional, given, optional, WithoutGil());
  module.def("solve_qr", solve_qr, given, given, given, given, optional, given, WithoutGil());
  module.def("solve_lstsq", solve_lstsq, given, given, given, given, given, given, optional, given, WithoutGil());
  module.def("pack_qr", pack_qr, given, given, given, given, optional, given, WithoutGil());
  module.def("form_q", form_q, WithoutGil());
  module.def("apply_q", apply_q, WithoutGil());
  module.def("judge_eigh", judge_eigh, WithoutGil());
  module.def("judge_qr", judge_qr, WithoutGil());
  module.def("check_limit",
             [](Index rows, bool single) { return single ? check_limit<float>(rows) : check_limit<double>(rows); });
  module.attr("default_seed") = default_seed;
}

}  // namespace verla::python
