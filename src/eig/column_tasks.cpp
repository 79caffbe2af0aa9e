#include "eig/column_tasks.hpp"

#include "backends/tasks.hpp"
#include "eig/substitution.hpp"

namespace verla::detail {

template <class T>
template <class Crew>
VERLA_INLINE void AppraiseColumns<T>::run(const Crew& crew, Index b, Index item) const {
  using State = EigState<T>;
  if (state.skips(b)) return;
  const int n = state.size();
  const auto k = static_cast<int>(item);
  const auto write = [&](typename State::Figure which, Real<T> value) {
    if (crew.lane() == 0) state.figure(b, which)[k] = value;
  };
  if (kind == Appraisal::weight) return write(State::weight, weight_of_row(crew, square_of(state.t, b), n, k));
  if (kind == Appraisal::noise) {
    if (crew.lane() == 0) state.values_of(b)[k] = eigenvalue_at(square_of(state.t, b), n, k);
    return write(State::noise, noise_of_column(crew, square_of(state.q, b), state.figure(b, State::weight), n, k));
  }
  write(State::overlap, overlap_of(crew, square_of(state.x, b), square_of(state.y, b), n,
                                   PackedVector::of<T>(state.values_of(b), n, k)));
}

template <class T>
template <class Crew>
VERLA_INLINE void SubstituteVectors<T>::run(const Crew& crew, Index b, Index item) const {
  if (state.skips(b)) return;
  const int n = state.size();
  const auto problem = TriangularProblem<T>::of(state.t.member(b), (left ? state.y : state.x).member(b),
                                                state.figure(b, EigState<T>::noise), left);
  const MatrixView<const T> sums = left ? reversed(beyond.member(b)) : beyond.member(b);
  const int top = greater(begin - 1, 0);
  const int first = top + static_cast<int>(item) * vectors_per_task;
  each(crew, first, lesser(n, first + vectors_per_task), [&](int k) {
    Substitution<T> vector(problem, k);
    if (starts_pair(problem, n, k - 1) || vector.last() < begin) return;
    vector.solve(begin, end, state.figure(b, EigState<T>::largest)[k],
                 [&](int row, int column) { return column < end ? T{} : sums(row - top, column); });
  });
}

template <class T>
template <class Crew>
VERLA_INLINE void NormalizeVectors<T>::run(const Crew& crew, Index b, Index item) const {
  if (state.skips(b)) return;
  const Frame frame = state.frame(b);
  const PackedVector place = PackedVector::of<T>(state.values_of(b), frame.size, static_cast<int>(item));
  if (item > place.first) return;
  normalize_vector(crew, square_of(left ? state.x : state.t, b), frame.size, place,
                   state.progress[b].scales.is_uneven != 0,
                   [&](int i) { return (left ? -1 : 1) * frame.exponents[frame.row(i)]; });
}

template <class T>
template <class Crew>
VERLA_INLINE void DeliverColumns<T>::run(const Crew& crew, Index b, Index item) const {
  if (state.skips(b)) return;
  const auto solution = state.solution(b, call.goal);
  each(crew, 0, state.size(), [&](int i) { solution.deliver(call, b, i, static_cast<int>(item), false); });
}

template <class T>
template <class Crew>
VERLA_INLINE void MeasureVectors<T>::run(const Crew& crew, Index b, Index item) const {
  using R = Real<T>;
  using C = ComplexFor<T>;
  if (state.skips(b)) return;
  const int n = state.size();
  const auto k = static_cast<int>(item);
  const auto solution = state.solution(b, EigGoal::eigenvectors);
  const MatrixView<C> given = (left ? call.left : call.right).member(b);
  const auto entry = [&](int i) {
    return given.cols > 0 ? given(i, k) : solution.vector_entry(left ? solution.t : solution.q, i, k);
  };
  const C value = conjugate_if(
      left, times_power_of_two(solution.values[k], solution.scales.balanced - scale_exponent(surveys[b].largest)));
  R squares = 0;
  for (Index p = 0; p < probes.cols; ++p) {
    squares += squared_modulus(long_sum(crew, 0, n, [&](int i) {
      const int row = given.cols > 0 ? i : solution.frame.row(i);
      return (to_complex(conjugate(image.member(b)(row, p))) - value * conjugate(probes(row, p))) * entry(i);
    }));
  }
  const R length = long_sum(crew, 0, n, [&](int i) { return squared_modulus(entry(i)); });
  const bool has_condition = left && call.conditions.size > 0;
  const R condition =
      has_condition ? condition_of(crew, solution.q, solution.t, n, PackedVector::of<T>(solution.values, n, k)) : 0;
  if (crew.lane() != 0) return;
  state.figure(b, left ? EigState<T>::left_residual : EigState<T>::right_residual)[k] =
      std::abs(length - 1) <= error_limit<R>(n) ? squares / static_cast<R>(probes.cols) : NAN;
  if (has_condition) call.conditions.member(b)[k] = condition;
}

void provide_eig_column_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() {
    runner.provide<LoadBalanced<T>, AppraiseColumns<T>, SubstituteVectors<T>, NormalizeVectors<T>, DeliverColumns<T>,
                   MeasureVectors<T>>();
  });
}

}  // namespace verla::detail
