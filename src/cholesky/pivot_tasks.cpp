#include "cholesky/pivot_tasks.hpp"

#include "backends/tasks.hpp"
#include "householder/pivot_tasks.hpp"
#include "runtime/crew.hpp"

namespace verla::detail {

/// Each sync publishes what the next step reads: the diagonal, or a finished column.
template <class T>
template <class Crew>
VERLA_INLINE void FactorPivotedPanel<T>::run(const Crew& crew, Index b, Index /*item*/) const {
  const MatrixView<T> a = state.a.member(b);
  const Index end = first + panel.cols;
  Index rank = first == 0 ? a.rows : state.ranks.member(b)[0];
  for_own_rows(crew, 0, first == 0 ? a.rows : 0, [&](Index i) {
    state.pivots.member(b)[i] = i;
    state.remaining.member(b)[i] = real_part(a(i, i));
  });
  crew.sync();
  for (Index j = first; j < end && rank >= first; ++j) {
    const Real<T> root = j < rank ? choose_pivot(crew, b, j) : 0;
    if (root == 0) rank = lesser(rank, j);
    finish_column(crew, b, j, lesser(rank, j), root);
    crew.sync();
  }
  for (Index j = first; j < end; ++j)
    for_own_rows(crew, end, a.rows, [&](Index i) { panel.member(b)(i - end, j - first) = j < rank ? a(i, j) : T{}; });
  if (crew.lane() == 0) state.ranks.member(b)[0] = rank;
}

template <class T>
template <class Crew>
VERLA_INLINE Real<T> FactorPivotedPanel<T>::choose_pivot(const Crew& crew, Index b, Index j) const {
  using R = Real<T>;
  const MatrixView<T> a = state.a.member(b);
  const VectorView<R> remaining = state.remaining.member(b);
  const Index p = first_largest(crew, j, a.rows, [&](Index i) { return remaining[i] > 0 ? remaining[i] : R{0}; });
  const R pivot = remaining[p];
  if (!(pivot > state.share_of_largest(b, state.tolerance))) return 0;
  crew.sync();  // all have read the pivot
  // Entry i of row and column j changes places with its like in p. Between the two they lie across the diagonal.
  for_own_rows(crew, 0, p == j ? 0 : a.rows, [&](Index i) {
    if (i == p) {
      a(p, j) = conjugate(a(p, j));
      swap_entries(remaining, j, p);
      swap_entries(state.pivots.member(b), j, p);
      return;
    }
    T& own = i < j ? a(j, i) : a(i, j);
    T& other = i == j ? a(p, p) : i < p ? a(p, i) : a(i, p);
    const T held = own;
    own = conjugate_if(j < i && i < p, other);
    other = conjugate_if(j < i && i < p, held);
  });
  crew.sync();
  return std::sqrt(pivot);
}

template <class T>
template <class Crew>
VERLA_INLINE void FactorPivotedPanel<T>::finish_column(const Crew& crew, Index b, Index j, Index end,
                                                       Real<T> root) const {
  const MatrixView<T> a = state.a.member(b);
  for_own_rows(crew, j, a.rows, [&](Index i) {
    T rest = a(i, j);
    for (Index k = first; k < end; ++k) rest = add_product(rest, -a(i, k), conjugate(a(j, k)));
    if (root > 0) {
      rest = i == j ? make_scalar<T>(root) : rest / root;
      state.remaining.member(b)[i] -= squared_modulus(rest);
    }
    a(i, j) = rest;
  });
}

template <class T>
template <class Crew>
VERLA_INLINE void JudgeRemainder<T>::run(const Crew& crew, Index b, Index j) const {
  using R = Real<T>;
  const VectorView<T> column = state.a.member(b).column(j).slice(j, state.a.rows - j);
  bool fits = true;
  if (j < state.ranks.member(b)[0]) {
    for_own_rows(crew, 0, column.size, [&](Index i) { column[i] = T{}; });
  } else {
    const R largest = largest_of_rows(crew, column.size, [&](Index i) { return column[i]; });
    fits = largest <= state.share_of_largest(b, state.tolerance + rounding) &&
           -real_part(column[0]) <= state.share_of_largest(b, rounding);
  }
  if (crew.lane() == 0) indefinite.member(b)[j] = fits ? 0 : 1;
}

void provide_cholesky_pivot_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() { runner.provide<FactorPivotedPanel<T>, JudgeRemainder<T>>(); });
}

}  // namespace verla::detail
