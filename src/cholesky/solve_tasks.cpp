#include "cholesky/solve_tasks.hpp"

#include "backends/tasks.hpp"

namespace verla::detail {

template <class T>
template <class Crew>
VERLA_INLINE void VerifyFactorCopy<T>::run(const Crew& crew, Index b, Index j) const {
  const EquilibratedFactor<T> own = factor.member(b);
  const Real<T> sum =
      sum_of_rows(crew, copy.rows, [&](Index i) { return own.checked_square(i, j, copy.member(b)(i, j)); });
  if (crew.lane() == 0) column_squares.member(b)[j] = sum;
}

template <class T>
template <class Crew>
VERLA_INLINE void ProfileFactor<T>::run(const Crew& crew, Index b, Index /*item*/) const {
  const auto profile = factor.member(b).profile(crew, column_squares.member(b).data);
  if (crew.lane() == 0) profiles[b] = profile;
}

template <class T>
template <class Crew>
VERLA_INLINE void LoadRightSides<T>::run(const Crew& crew, Index b, Index j) const {
  RightSide<T>(crew, factor.member(b), profiles[b], sides.member(b).column(j)).load(crew, y.member(b).column(j).data);
}

template <class T>
template <class Crew>
VERLA_INLINE void NormalizeSolutions<T>::run(const Crew& crew, Index b, Index j) const {
  normalize_column(crew, y.rows, y.member(b).column(j).data, normalized.member(b).column(j).data);
}

template <class T>
template <class Crew>
VERLA_INLINE void DeliverSolutions<T>::run(const Crew& crew, Index b, Index j) const {
  const auto own = [&](const auto& a) { return a.member(b).column(j); };
  const RightSide<T> side(crew, system.factor.member(b), system.profiles[b], own(system.sides));
  const Real<T> verdict = side.deliver(crew, own(system.y).data, own(z).data, own(rebuilt).data, own(x));
  if (crew.lane() == 0) verdicts.member(b)[j] = verdict;
}

template <class R>
template <class Crew>
VERLA_INLINE void ConcludeSystems<R>::run(const Crew& crew, Index b, Index /*item*/) const {
  const R worst = largest_of_rows(crew, verdicts.size, [&](Index j) { return verdicts.member(b)[j]; });
  if (crew.lane() == 0) reports[b] = judge_system(surveys[b].largest, profiles[b].breakdown, order, worst, check);
}

void provide_cholesky_solve_tasks(TaskRunner runner) {
  runner.provide<ConcludeSystems<float>, ConcludeSystems<double>>();
  for_each_scalar([&]<class T>() {
    runner.provide<Tabulate<T, EquilibratedFactor<T>>, VerifyFactorCopy<T>, ProfileFactor<T>, LoadRightSides<T>,
                   NormalizeSolutions<T>, DeliverSolutions<T>>();
  });
}

}  // namespace verla::detail
