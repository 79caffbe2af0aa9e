#include "check/conclusion_tasks.hpp"

#include "backends/tasks.hpp"

namespace verla::detail {

template <class T>
template <class Crew>
VERLA_INLINE void ConcludeFactors<T>::run(const Crew& crew, Index b, Index /*item*/) const {
  Report report = outcome.early(b);
  if (report.status == Status::not_run) {
    const Index cols = greater(seen.basis_cols, Index{1});
    Survey<R> survey = outcome.surveys[b];
    if (seen.norm_squares.empty()) survey.largest = 1;  // reflectors may all be zero, and Q is still the identity
    const Measurement<R> measured = measure(crew, b, static_cast<R>(cols));
    report = judge(survey, measured, seen.rows, cols, true);
    if (!seen.norm_squares.empty() && !agrees_with_survey(measured.matrix, survey.largest))
      report.status = Status::check_failed;
    if (seen.below_diagonal != nullptr && seen.below_diagonal[b].largest != 0) report.status = Status::check_failed;
    if (seen.disorder.size > 0 &&
        crew_largest(crew, 0, seen.disorder.size, [&](Index j) { return seen.disorder.member(b)[j]; }) != 0)
      report.status = Status::check_failed;
  }
  if (crew.lane() == 0) outcome.reports[b] = report;
}

template <class T>
template <class Crew>
VERLA_INLINE auto ConcludeFactors<T>::measure(const Crew& crew, Index b, R cols) const -> Measurement<R> {
  const auto per = [](R sum, Index number) { return sum / static_cast<R>(greater(number, Index{1})); };
  const auto variance = [&](const MatrixView<const T>& x) {
    const R squares = sum_entries(crew, x, [&](Index i, Index k) { return squared_modulus(x(i, k)); });
    return x.empty() ? R{1} : per(squares, x.rows * x.cols);
  };
  const R drift = sum_entries(crew, seen.returned, [&](Index i, Index k) {
    return squared_modulus(seen.returned.member(b)(i, k) - seen.basis_probes(i, k));
  });
  const R spacing = Scaling<R>(outcome.surveys[b].largest).apply(smallest_normal<R>) * epsilon<R>;
  return {!seen.norm_squares.empty() ? total(crew, seen.norm_squares, b) : static_cast<R>(seen.probes.rows),
          per(total(crew, seen.residual_squares, b), seen.probes.cols),
          per(drift, seen.returned.cols) + seen.reflectors.defect(crew, b) + total(crew, seen.other_defects, b),
          cols * lesser(variance(seen.probes), variance(seen.basis_probes)),
          1,
          2 * spacing * std::sqrt(static_cast<R>(seen.rounded_entries))};
}

void provide_conclusion_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() { runner.provide<ConcludeFactors<T>>(); });
}

}  // namespace verla::detail
