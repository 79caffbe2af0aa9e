#include "householder/pivot_tasks.hpp"

#include "backends/tasks.hpp"

namespace verla::detail {

template <class T>
template <class Crew>
VERLA_INLINE void StartPivoting<T>::run(const Crew& crew, Index b, Index j) const {
  if (j == state.a.cols) {
    for (Index i = crew.lane(); i < state.rows.size; i += Crew::width) state.rows.member(b)[i] = i;
    return;
  }
  const R norm = column_norm(crew, state.a.member(b).column(j), 0);
  if (crew.lane() != 0) return;
  state.columns.member(b)[j] = j;
  state.norms.member(b)[j] = norm;
  state.weights.member(b)[j] = Scaling<R>(state.column_largest.member(b)[j]).unit();
}

template <class T>
template <class Crew>
VERLA_INLINE void ChoosePivot<T>::run(const Crew& crew, Index b, Index /*item*/) const {
  if (!state.steps.covers(b, j)) {
    if (crew.lane() == 0) state.tau.member(b)[j] = T{};
    return;
  }
  const MatrixView<T> a = state.a.member(b);
  const auto score = [&](Index l) { return state.norms.member(b)[l] * state.weights.member(b)[l]; };
  const Index col = first_largest(crew, j, a.cols, score);
  swap_all(crew, a.column(j), a.column(col));
  if (crew.lane() == 0) {
    swap_entries(state.columns.member(b), j, col);
    swap_entries(state.weights.member(b), j, col);
    swap_entries(state.column_largest.member(b), j, col);
  }
  if (state.rows.data != nullptr) {
    const Index row = first_largest(crew, j, a.rows, [&](Index i) { return a(i, j); });
    swap_all(crew, a.transposed().column(j), a.transposed().column(row));
    if (crew.lane() == 0) swap_entries(state.rows.member(b), j, row);
  }
  reflect(crew, a.column(j), state.tau.member(b)[j]);
}

template <class T>
template <class Crew>
VERLA_INLINE void ChoosePivot<T>::reflect(const Crew& crew, VectorView<T> x, T& tau) const {
  const Scaling<R> scaling(crew_largest(crew, j, x.size, [&](Index i) { return x[i]; }));
  const Reflector<T> reflector = reflector_of(crew, x, j, scaling);
  share_out(
      crew, j + 1, x.size, [&](Index i) { return x[i]; },
      [&](Index i, T entry) { x[i] = reflector.tail_factor * scaling.apply(entry); });
  if (crew.lane() != 0) return;
  x[j] = make_scalar<T>(scaling.undo(reflector.beta));
  tau = reflector.tau;
}

template <class T>
template <class Crew>
VERLA_INLINE void ApplyPivot<T>::run(const Crew& crew, Index b, Index item) const {
  if (!state.steps.covers(b, j)) return;
  const Index col = j + 1 + item;
  const VectorView<T> x = state.a.member(b).column(col);
  const VectorView<T> stored = state.a.member(b).column(j);
  const auto v = [&](Index i) { return i == j ? make_scalar<T>(1) : stored[i]; };

  const T step =
      -(conjugate(state.tau.member(b)[j]) * crew_sum(crew, j, x.size, [&](Index i) { return conjugate(v(i)) * x[i]; }));
  share_out(
      crew, j, x.size, [&](Index i) { return add_product(x[i], step, v(i)); }, [&](Index i, T entry) { x[i] = entry; });
  crew.sync();  // the norm shares the rows out differently
  Real<T> norm = column_norm(crew, x, j + 1);
  // What a reflector leaves of a column may be subnormal rounding errors, which later steps could not keep in order.
  if (norm < smallest_normal<Real<T>> && magnitude(step) != 0 && state.rows.data == nullptr) {
    for (Index i = j + 1 + crew.lane(); i < x.size; i += Crew::width) x[i] = T{};
    norm = 0;
  }
  if (crew.lane() == 0) state.norms.member(b)[col] = norm;
}

void provide_pivot_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() { runner.provide<StartPivoting<T>, ChoosePivot<T>, ApplyPivot<T>, GatherRows<T>>(); });
}

}  // namespace verla::detail
