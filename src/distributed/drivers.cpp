#include "distributed/drivers.hpp"

#include <utility>

#include "distributed/arguments.hpp"
#include "distributed/check.hpp"
#include "distributed/divide.hpp"
#include "distributed/triangular.hpp"

namespace verla::detail::distributed {
namespace {

Report unmeasured(Status status, Index pivot = -1) { return {status, NAN, NAN, static_cast<std::int32_t>(pivot)}; }

/// The stages of the eigensolver. Making one finds the eigenvalues.
template <class T>
class Eigenstages {
 public:
  using R = Real<T>;

  Eigenstages(Team& team, DeviceMatrix<T> a)
      : reduced(team, std::move(a)), team_(team), divider_(team, reduced.tridiagonal) {}

  [[nodiscard]] VectorView<const R> values() const { return divider_.values(); }
  [[nodiscard]] bool converged() const { return divider_.converged(); }

  /// With a run of whole columns on each rank.
  DeviceMatrix<T> vectors(Index first, Index count) {
    DeviceMatrix<T> v = as_columns(divider_.form_vectors(first, count));
    reduced.apply(Apply::q, v.local);
    return v;
  }

  Reduced<T> reduced;

 private:
  [[nodiscard]] DeviceMatrix<T> as_columns(const DeviceMatrix<R> z) const {
    team_.stage("redistribute");
    DeviceMatrix<T> v(team_, z.rows.size, z.cols.size, divide_up(z.cols.size, team_.size()));
    const HostImage<T> image(team_, v);
    redistribute(team_, HostImage<R>(team_, z).download(), image, {},
                 [](T& entry, R given, Index /*i*/, Index /*j*/) { entry = make_scalar<T>(given); });
    image.upload();
    return v;
  }

  Team& team_;
  Divider<R> divider_;
};

/// The eigenvalues that a call asks for.
struct Wanted {
  Index first;
  Index count;
};

/// Finds them among `values`, which are scaled by 2^exponent, and writes them to w.
template <class T>
Wanted deliver_values(const Operands<T>& call, VectorView<const Real<T>> values, int exponent) {
  const auto value = [&](Index j) { return times_power_of_two(values[j], -exponent); };
  Wanted wanted{0, values.size};
  if (const auto* const range = std::get_if<IndexRange>(&call.subset)) {
    wanted = {range->first, range->last + 1 - range->first};
  } else if (const auto* const interval = std::get_if<ValueInterval>(&call.subset)) {
    wanted.count = 0;
    for (Index j = 0; j < values.size; ++j) {
      wanted.first += value(j) <= interval->low ? 1 : 0;
      wanted.count += interval->low < value(j) && value(j) <= interval->high ? 1 : 0;
    }
  }
  expect_room(wanted.count, call.w.size, call.factor ? std::optional(call.factor->cols.size) : std::nullopt);
  for (Index j = 0; j < wanted.count; ++j) call.w[j] = value(wanted.first + j);
  return wanted;
}

template <class T>
void deliver_vectors(Team& team, const Scattered<T>& from, const Scattered<T>& to) {
  team.stage("redistribute");
  redistribute(team, from, to, {}, [](T& entry, T given, Index /*i*/, Index /*j*/) { entry = given; });
}

/// L⁻¹·A·L⁻ᴴ as L⁻¹·(L⁻¹·A)ᴴ, by substitution. See generalized/reduction.hpp.
template <class T>
DeviceMatrix<T> reduce_to_standard(Team& team, const Hermitian<T>& a, const DeviceMatrix<T>& l) {
  const DeviceMatrix<T> half = a.load(team, band_width);
  divide_by(team, l, false, half.local);
  DeviceMatrix<T> whole(team, a.order(), a.order(), band_width);
  const HostImage<T> image(team, whole);
  redistribute(team, HostImage<T>(team, half).download().transposed(), image, {},
               [](T& entry, T given, Index /*i*/, Index /*j*/) { entry = conjugate(given); });
  image.upload();
  divide_by(team, l, false, whole.local);
  return whole;
}

}  // namespace

template <class T>
mpi::Outcome Drivers<T>::eigh(Team& team, const Operands<T>& call) {
  team.stage("scale");
  Hermitian<T> a{call.a, call.options.triangle};
  if (const Status status = a.survey(team); status != Status::ok) return {unmeasured(status)};
  const Index n = a.order();
  team.stage("check");
  std::optional<FactorCheck<T>> check;
  if (call.options.check) check.emplace(team, a, call.options.seed);

  team.stage("redistribute");
  Eigenstages<T> stages(team, a.load(team, band_width));
  if (!stages.converged()) return {unmeasured(Status::not_converged)};
  const auto values = stages.values();
  const Wanted wanted = deliver_values(call, values, a.scale.all);
  const Index vectors = call.factor ? wanted.count : 0;
  if (vectors > 0) {
    const DeviceMatrix<T> v = stages.vectors(wanted.first, vectors);
    deliver_vectors<T>(team, HostImage<T>(team, v).download(), *call.factor);
  }
  const bool in_range = is_finite(times_power_of_two(greater(-values[0], values[n - 1]), -a.scale.all));
  if (!check) return {unmeasured(in_range ? Status::unchecked : Status::out_of_range), wanted.count};

  team.stage("check");
  if (vectors > 0)
    check->add_eigenpairs(values.slice(wanted.first, vectors), call.factor->columns(team.rank(), 0, vectors));
  if (vectors < n) check->add_reduction(stages.reduced, values);
  if (!std::is_sorted(values.data, values.data + n)) check->survey.misplaced = 1;
  return {check->verdict(n, in_range), wanted.count};
}

/// All vectors are found, since their lengths vouch for the eigenvalues.
template <class T>
mpi::Outcome Drivers<T>::generalized_eigh(Team& team, const Operands<T>& call) {
  using R = Real<T>;
  team.stage("scale");
  const Equilibrated<T> b(team, *call.b, call.options.triangle);
  Hermitian<T> a{call.a, call.options.triangle, b.scale};
  const Status surveyed = a.survey(team);
  if (surveyed != Status::ok || b.status != Status::ok)
    return {unmeasured(surveyed != Status::ok ? surveyed : b.status)};
  const Index n = a.order();
  VectorView<R> values;
  const Memory memory = team.carve([&](Arena& arena) { values = arena.host().vectors<R>(n, 1); });

  DeviceMatrix<T> v;
  {
    team.stage("factor");
    const DeviceMatrix<T> l = b.load(team, Sizes(team, n).cholesky_block);
    if (const Index pivot = factor_in_place(team, l); pivot >= 0)
      return {unmeasured(Status::not_positive_definite, pivot)};
    team.stage("reduce to standard form");
    int exponent = 0;
    {
      const DeviceMatrix<T> reduced = reduce_to_standard(team, a, l);
      const HostImage<T> image(team, reduced);
      Hermitian<T> standard{image.download(), Triangle::both};
      team.agree();
      if (!standard.measure(team)) return {{Status::singular, NAN, NAN, -1, 0}};
      exponent = standard.scale.all;
      v = standard.load(team, band_width);
    }
    Eigenstages<T> stages(team, std::move(v));
    if (!stages.converged()) return {unmeasured(Status::not_converged)};
    for (Index j = 0; j < n; ++j) values[j] = times_power_of_two(stages.values()[j], -exponent);
    v = stages.vectors(0, n);
    divide_by(team, l, true, v.local);
  }

  const HostImage<T> image(team, v);
  for_each_own(team, image.download(),
               [&](T& entry, Index i, Index /*j*/) { entry = ByPowerOfTwo{b.scale.of(i)}.apply(entry); });
  team.agree();
  const Wanted wanted = deliver_values<T>(call, values, a.scale.all);
  if (call.factor) deliver_vectors(team, image.columns(team.rank(), wanted.first, wanted.count), *call.factor);
  team.stage("check");
  Scattered<T> all = image;
  if (call.factor && wanted.count == n) all = call.factor->columns(team.rank(), 0, n);
  return {judge_pencil<T>(team, a, b, values, all, call.options), wanted.count};
}

template <class T>
Report Drivers<T>::check_eigh(Team& team, const Operands<T>& call) {
  using R = Real<T>;
  std::optional<Equilibrated<T>> b;
  if (call.b) b.emplace(team, *call.b, call.options.triangle);
  Hermitian<T> a{call.a, call.options.triangle, b ? b->scale : Exponents{}};
  if (const Status status = a.survey(team); status != Status::ok) return unmeasured(status);
  if (b && b->status != Status::ok) return unmeasured(b->status);
  VectorView<R> values;
  const Memory memory = team.carve([&](Arena& arena) { values = arena.host().vectors<R>(call.w.size, 1); });
  for (Index j = 0; j < values.size; ++j) values[j] = times_power_of_two(call.w[j], a.scale.all);
  if (b) {
    Report report = judge_pencil<T>(team, a, *b, values, *call.factor, call.options);
    if (report.status == Status::out_of_range) report.status = Status::check_failed;  // the values are the caller's
    return report;
  }

  FactorCheck<T> check(team, a, call.options.seed);
  check.add_eigenpairs(values, *call.factor);
  // Each of the given eigenvalues may be off by the spacing of subnormal numbers.
  check.measured.allowance =
      times_power_of_two(smallest_normal<R>, a.scale.all) * epsilon<R> * 2 * std::sqrt(static_cast<R>(values.size));
  return check.verdict(values.size);
}

template <class T>
Report Drivers<T>::cholesky(Team& team, const Operands<T>& call, bool factors) {
  const mpi::CholeskyOptions& options = call.options;
  team.stage("scale");
  const Equilibrated<T> a(team, call.a, options.triangle);
  if (a.status != Status::ok) return unmeasured(a.status);
  std::optional<FactorCheck<T>> check;
  if (options.check) check.emplace(team, a, options.seed);
  const Scattered<T> lower = options.upper ? call.factor->transposed() : *call.factor;
  if (factors) {
    team.stage("factor");
    const DeviceMatrix<T> l = a.load(team, Sizes(team, a.order()).cholesky_block);
    if (const Index pivot = factor_in_place(team, l); pivot >= 0)
      return unmeasured(Status::not_positive_definite, pivot);
    redistribute(team, HostImage<T>(team, l).download(), lower, {0}, [&](T& entry, T found, Index i, Index j) {
      entry = ByPowerOfTwo{-a.scale.of(i)}.apply(i == j ? make_scalar<T>(real_part(found))
                                                        : conjugate_if(options.upper, found));
    });
    for_each_own(team, *call.factor, [&](T& entry, Index i, Index j) {
      if (!options.keep_other_triangle && (options.upper ? i > j : i < j)) entry = T{};
    });
  }
  if (!check) return unmeasured(Status::unchecked);
  team.stage("check");
  check->add_cholesky(lower, options.upper, a.scale);
  Report report = check->verdict(a.order());
  report.orthogonality = NAN;
  return report;
}

#define VERLA_INSTANTIATE(T) template struct Drivers<T>;
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail::distributed
