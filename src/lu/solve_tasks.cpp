#include "lu/solve_tasks.hpp"

#include "backends/tasks.hpp"
#include "lu/elimination.hpp"

namespace verla::detail {

template <class T>
template <class Crew>
VERLA_INLINE void LoadSides<T>::run(const Crew& crew, Index b, Index item) const {
  const Index j = first + item;
  T* const column = y.member(b).column(j).data;
  if (j == 0) return for_own_rows(crew, 0, y.rows, [&](Index i) { column[i] = phase_of(column[i]); });
  SystemColumn<T>(crew, sides.member(b), j - 1).load(crew, column);
}

template <class T>
template <class Crew>
VERLA_INLINE void DeliverSides<T>::run(const Crew& crew, Index b, Index j) const {
  const SideOutcome outcome = SystemColumn<T>(crew, sides.member(b), j)
                                  .deliver(crew, summaries[b].norm, solutions.member(b).column(j).data,
                                           weighted_sides.member(b).column(j).data);
  if (crew.lane() == 0) outcomes.member(b)[j] = outcome;
}

template <class T>
template <class Crew>
VERLA_INLINE void ConcludeSolution<T>::run(const Crew& crew, Index b, Index /*item*/) const {
  using R = Real<T>;
  const Index n = estimate.size;
  const Index p = outcomes.size;
  const FactorSummary<R> summary = state.summaries[b];
  const VectorView<const SideOutcome> own = outcomes.member(b);
  const auto worst =
      static_cast<SideOutcome>(greatest_of_rows(crew, p, 0, [&](Index j) { return static_cast<int>(own[j]); }));
  // No residual shows an error in the order that the caller's pivots come to, so some of it is traced again.
  const VectorView<const Index> pivots = call.members(b, 1).pivots;
  const Index samples = lesser<Index>(pivots.size, 32);
  const bool in_order = first_row_where(crew, samples, [&](Index k) {
                          return state.orders.member(b)(k * n / samples, 0) != row_in_place(pivots, n, k * n / samples);
                        }) == samples;
  const bool ran = summary.settled != 0 && in_order &&
                   first_row_where(crew, p, [&](Index j) { return own[j] == SideOutcome::unknown; }) == p;

  // A combination holds the errors of all columns. Past so many, they are averaged, or their sum would reach the limit.
  const R share =
      static_cast<R>(lesser<Index>(lesser(n, p), 1024)) / static_cast<R>(greater<Index>(p, 1) * probe_count);
  const R error = largest_of_rows(crew, call.check ? n : 0, [&](Index i) {
    const auto entry = [&](Index k) { return residuals.member(b)(i, k); };
    if (p <= probe_count) return largest_of_rows(Alone{}, p, entry);
    return std::sqrt(share * sum_of_rows(Alone{}, probe_count, [&](Index k) { return squared_modulus(entry(k)); }));
  });
  const R inverse = largest_of_rows(crew, n, [&](Index i) { return plain_modulus(estimate.member(b)[i]); });
  const Report refusal = refuse_system(state.surveys[b], worst, first_stray_pivot(crew, pivots),
                                       call.a.structure == Structure::positive_definite ? state.breakdowns[b] - 1 : -1);
  if (crew.lane() != 0) return;
  const SolveFindings<R> found{summary.zero_pivot, summary.norm * inverse, error, worst != SideOutcome::out_of_range};
  call.reports[b] = refusal.status != Status::not_run ? refusal
                    : ran ? judge_solution(found, error_limit<R>(n), call.least_rcond, call.check)
                          : Report{Status::check_failed, NAN, NAN};
}

void provide_lu_solve_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() {
    runner.provide<Tabulate<T, EstimateStart<T>>, LoadSides<T>, DeliverSides<T>, ConcludeSolution<T>>();
  });
}

}  // namespace verla::detail
