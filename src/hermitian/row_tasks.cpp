#include "hermitian/row_tasks.hpp"

#include "backends/tasks.hpp"

namespace verla::detail {

template <class T>
template <class Crew>
VERLA_INLINE void FindGrading<T>::run(const Crew& crew, Index b, Index /*item*/) const {
  if (surveys[b].input_status() != Status::ok) return;
  bool graded = false;
  for (Index i = crew.lane(); i < input.view.rows && !graded; i += Crew::width)
    graded = is_small_row(input.member(b), i, surveys[b].largest);
  const int finders = crew.reduce(graded ? 1 : 0, [](int x, int y) { return x + y; });
  if (finders > 0 && crew.lane() == 0) surveys[b].grading = Grading::graded;
}

template <class T>
template <class Crew>
VERLA_INLINE void MeasureRows<T>::run(const Crew& crew, Index b, Index item) const {
  if (surveys[b].grading == Grading::even && !is_in_doubt(surveys[b], largest.size)) return;
  const Lines rows(largest.size, item);
  for (Index i = rows.begin; i < rows.end; ++i) {
    const Real<T> found = largest_in_row(crew, input.member(b), i);
    if (crew.lane() == 0) largest.member(b)[i] = found;
  }
}

template <class T>
template <class Crew>
VERLA_INLINE void JudgeRows<T>::run(const Crew& crew, Index b, Index item) const {
  if (!is_in_doubt(surveys[b], largest.size)) return;
  const Lines rows(largest.size, item);
  for (Index i = rows.begin; i < rows.end; ++i) {
    if (!is_hermitian_row(crew, input.member(b), largest.member(b).data, i) && crew.lane() == 0)
      crew.raise(surveys[b].asymmetric_row, R{1});
  }
}

void provide_row_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() { runner.provide<FindGrading<T>, MeasureRows<T>, JudgeRows<T>>(); });
}

}  // namespace verla::detail
