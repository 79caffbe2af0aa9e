#include "tridiagonal/grading_tasks.hpp"

#include "backends/tasks.hpp"

namespace verla::detail {

template <class T>
template <class Crew>
VERLA_INLINE void ArrangeRows<T>::run(const Crew& crew, Index b, Index /*item*/) const {
  Survey<R>& survey = arrangement.surveys[b];
  if (survey.grading == Grading::even || survey.input_status() != Status::ok) return;
  const Arranger<T, int> arranger{input.member(b), largest.member(b).data, {rows.member(b).data, input.view.rows}};
  arranger.arrange(crew, headroom_of_counts<R>);
  for (int i = crew.lane(); i < largest.size; i += Crew::width)
    arrangement.places.member(b)[i] = {arranger.exchanges(i), arranger.exponent_at(i), i};
  if (crew.lane() == 0) survey.grading = Grading::arranged;
}

template <class T>
template <class Crew>
VERLA_INLINE void LoadArranged<T>::run(const Crew& crew, Index b, Index item) const {
  if (surveys[b].grading != Grading::arranged) return;
  const Arranger<T, int> arranger{input.member(b), nullptr, {rows.member(b).data, input.view.rows}};
  const Lines columns(matrix.cols, item);
  for (Index j = columns.begin; j < columns.end; ++j) {
    for (Index i = crew.lane(); i < matrix.rows; i += Crew::width) matrix.member(b)(i, j) = arranger.entry(i, j);
  }
}

template <class R>
template <class Crew>
VERLA_INLINE void ScaleBack<R>::run(const Crew& crew, Index b, Index /*item*/) const {
  const auto n = static_cast<int>(found.size);
  const R largest = arrangement.surveys[b].largest;
  Place* const places = arrangement.of(b);
  if (places == nullptr) {
    for (int i = crew.lane(); i < n; i += Crew::width)
      values.member(b)[i] = Scaling<R>(largest).undo(scaled.member(b)[i] = found.member(b)[i]);
    return;
  }

  const auto restored = [&](R x, int i) { return Eigenvalue<R>::of_block(x, places[i].exponent, largest); };
  const auto eigenvalue = [&](int i) { return restored(found.member(b)[i], i); };
  R* const unsorted = scaled.member(b).data;
  const Tridiagonal<R> t = tridiagonal.member(b);
  for (int i = crew.lane(); i < n; i += Crew::width) {
    unsorted[i] = eigenvalue(i).value;
    t.diagonal[i] = restored(t.diagonal[i], i).scaled;
    t.off_diagonal[i] = restored(t.off_diagonal[i], i).scaled;
  }
  crew.sync();
  for (int i = crew.lane(); i < n; i += Crew::width) {
    const int rank =
        rank_of_eigenvalue(i, n, [&](int k) { return unsorted[k]; }, [&](int k) { return eigenvalue(k).scaled; });
    places[rank].ascending = i;
  }
  crew.sync();
  for (int i = crew.lane(); i < n; i += Crew::width) {
    const Eigenvalue<R> next = eigenvalue(places[i].ascending);
    values.member(b)[i] = next.value;
    scaled.member(b)[i] = next.scaled;
  }
}

template <class T>
template <class Crew>
VERLA_INLINE void PermuteRows<T>::run(const Crew& crew, Index b, Index item) const {
  const Place* const places = arrangement.of(b);
  if (places == nullptr) return;
  const Lines columns(c.cols, item);
  const MatrixView<T> x = c.member(b);
  for (int round = 0; round < 2; ++round) {
    for (Index i = crew.lane(); i < x.rows; i += Crew::width) {
      const Index other = (round == 0) != transposed ? places[i].exchanges.first : places[i].exchanges.second;
      for (Index j = columns.begin; i < other && j < columns.end; ++j) exchange(x(i, j), x(other, j));
    }
    crew.sync();
  }
}

void provide_grading_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() { runner.provide<ArrangeRows<T>, LoadArranged<T>, PermuteRows<T>>(); });
  for_each_real([&]<class R>() { runner.provide<ScaleBack<R>>(); });
}

}  // namespace verla::detail
