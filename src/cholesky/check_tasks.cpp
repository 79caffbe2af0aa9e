#include "cholesky/check_tasks.hpp"

#include "backends/tasks.hpp"
#include "check/conclusion_tasks.hpp"
#include "runtime/crew.hpp"

namespace verla::detail {

template <class T>
template <class Crew>
VERLA_INLINE void WeighProbes<T>::run(const Crew& crew, Index b, Index item) const {
  using R = Real<T>;
  const Run run(to.z, item);
  for_own_rows(crew, run.begin, run.end, [&](Index i) {
    const R weight = scale(b, i);
    to.z.member(b)(i, run.col) = x(i, run.col) * weight;
    if (run.col != 0) return;
    to.weights.member(b)[i] = weight;
    to.diagonal.member(b)[i] = real_part(scale.input.member(b).entry(i, i, PairScaling<R>{weight, weight}));
  });
  if (item != 0 || crew.lane() != 0) return;
  to.halving[b] = {};
  to.halving[b].largest =
      scale.input.triangle == Triangle::both && scale.surveys[b].largest > largest_finite<R> / 2 ? 2 : 1;
}

template <class T>
template <class Crew>
VERLA_INLINE void ConcludeCholesky<T>::run(const Crew& crew, Index b, Index /*item*/) const {
  Report report = early(crew, b);
  if (report.status == Status::unchecked && check) {
    report.status = Status::check_failed;
    if (is_well_formed(crew, b)) {
      const Measurement<R> measured = measure(crew, b);
      report = judge(surveys[b], measured, rebuilt.rows, rebuilt.rows, true);
      report.orthogonality = NAN;
      if (!agrees_with_survey(measured.matrix, surveys[b].largest)) report.status = Status::check_failed;
    }
  }
  crew.sync();  // all have read the rank
  if (crew.lane() != 0) return;
  reports[b] = report;
  if (is_pivoted() && !succeeded(report.status)) pivoting.ranks.member(b)[0] = -1;
}

template <class T>
template <class Crew>
VERLA_INLINE Report ConcludeCholesky<T>::early(const Crew& crew, Index b) const {
  const Report report = judge_unmeasured(surveys[b], true);
  if (report.status != Status::unchecked) return report;
  const R indefinite =
      largest_of_rows(crew, pivoting.indefinite.size, [&](Index j) { return pivoting.indefinite.member(b)[j]; });
  if (!is_finite(indefinite)) return {Status::check_failed, NAN, NAN};
  const Index pivot = indefinite > 0 ? rank(b) : breakdowns != nullptr ? breakdowns[b] - 1 : -1;
  if (indefinite == 0 && pivot < 0) return report;
  return {Status::not_positive_definite, NAN, NAN, static_cast<std::int32_t>(pivot)};
}

template <class T>
template <class Crew>
VERLA_INLINE bool ConcludeCholesky<T>::is_well_formed(const Crew& crew, Index b) const {
  const Index n = rebuilt.rows;
  if (rank(b) < 0 || rank(b) > n || (other_triangle != nullptr && other_triangle[b].largest != 0)) return false;
  const auto is_wrong_pivot = [&](Index i) {
    // The product of a tiny factor would underflow, and so pass for a zero of A.
    if (!is_pivoted() && !(probes.diagonal.member(b)[i] > 0)) return true;
    const T pivot = factor.view.member(b)(i, i);
    return imaginary_part(pivot) != 0 || (i < rank(b) ? !(real_part(pivot) > 0) : real_part(pivot) != 0);
  };
  if (first_row_where(crew, n, is_wrong_pivot) < n) return false;
  if (!is_pivoted()) return true;

  if (first_row_where(crew, n, [&](Index i) { return pivoting.disorder.member(b)[i] != 0; }) < n) return false;
  const VectorView<const Index> pivots = pivoting.pivots.member(b);
  const VectorView<Index> places = pivoting.places.member(b);
  if (first_row_where(crew, n, [&](Index i) { return pivots[i] < 0 || pivots[i] >= n; }) < n) return false;
  for_own_rows(crew, 0, n, [&](Index i) { places[pivots[i]] = i; });  // a row that is named twice keeps one place
  crew.sync();
  return first_row_where(crew, n, [&](Index i) { return places[pivots[i]] != i; }) == n;
}

template <class T>
template <class Crew>
VERLA_INLINE auto ConcludeCholesky<T>::measure(const Crew& crew, Index b) const -> Measurement<R> {
  const R halving = probes.halving[b].largest;
  const bool rounds_mean = halving != 1 || surveys[b].asymmetry != 0;
  Measurement<R> sums{0, 0, 0, 0, static_cast<int>(rebuilt.cols), 0};
  R diagonal = 0;
  for_own_rows(crew, 0, rebuilt.rows, [&](Index i) {
    const Index row = is_pivoted() ? pivoting.pivots.member(b)[i] : i;
    const R weight = probes.weights.member(b)[row];
    const R undo = 1 / weight;
    for (int k = 0; k < probe_count; ++k) {  // of a fixed length, so that all its loads are under way at once
      const auto entry = [&](MatrixView<const T> a, Index at) { return k < a.cols ? a.member(b)(at, k) : T{}; };
      const T expected = entry(probes.product, row) * (weight * halving);
      sums.matrix += squared_modulus(expected);
      sums.residual += squared_modulus(expected - entry(rebuilt, i) * weight - entry(pivoting.remainder, i) * undo);
      sums.probe += squared_modulus(entry(probes.z, row) * undo);
    }
    diagonal += squared_modulus(probes.diagonal.member(b)[row]);
    // The check's mean of the two triangles is taken before scaling, so it may round among the subnormal numbers.
    if (rounds_mean) sums.allowance += PairScaling<R>{weight, weight}.apply(4 * smallest_normal<R> * epsilon<R>);
  });
  const auto total = [&](R part) { return crew.reduce(part, [](R x, R y) { return x + y; }); };
  sums.matrix =
      greater_magnitude(magnitude(total(sums.matrix) / static_cast<R>(sums.probes)), magnitude(total(diagonal)));
  sums.residual = total(sums.residual);
  sums.probe = total(sums.probe);
  sums.allowance = total(sums.allowance);
  return sums;
}

void provide_cholesky_check_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() { runner.provide<WeighProbes<T>, ConcludeCholesky<T>>(); });
}

}  // namespace verla::detail
