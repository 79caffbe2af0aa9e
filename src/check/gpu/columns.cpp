// The passes over a matrix for which a CPU has kernels of its own.
#include "backends/gpu/tasks.hpp"
#include "check/column_tasks.hpp"

namespace verla::detail {

template <class T>
template <class Crew>
VERLA_INLINE void SurveyColumns<T>::run(const Crew& crew, Index b, Index item) const {
  const Run run = Run(a, item).within(part);
  const VectorView<const T> column = a.member(b).column(run.col);
  const R largest = crew_largest(crew, run.begin, run.end, [&](Index i) { return column[i]; });
  if (crew.lane() != 0) return;
  crew.raise(surveys[b].largest, largest);
  if (column_largest.data != nullptr) crew.raise(column_largest.member(b)[run.col], largest);
}

template <class T>
template <class Crew>
VERLA_INLINE void ScaleColumns<T>::run(const Crew& crew, Index b, Index item) const {
  const Run run(to, item);
  const bool accepted = is_finite(surveys[b].largest);
  const Scaling<R> scaling(column_largest.member(b)[run.col]);
  const VectorView<const T> in = from.member(b).column(run.col);
  const VectorView<T> out = to.member(b).column(run.col);
  share_out(
      crew, run.begin, run.end, [&](Index i) { return in[i]; },
      [&](Index i, T x) { out[i] = accepted ? conjugate_if(conjugated, scaling.apply(x)) : T{}; });
}

template <class T>
template <class Crew>
VERLA_INLINE void SumSquares<T>::run(const Crew& crew, Index b, Index item) const {
  const Run run = Run(x, item).within(part);
  const Scaling<R> scaling(surveys != nullptr ? surveys[b].largest : R{1});
  const VectorView<const T> column = x.member(b).column(run.col);
  const R sum = crew_sum(crew, run.begin, run.end, [&](Index i) {
    return squared_modulus(scaling.apply(column[i]) - (i < y.rows ? y.member(b)(i, run.col) : T{}));
  });
  if (crew.lane() == 0) sums.member(b)(run.number, run.col) = sum;
}

namespace gpu {

void provide_column_passes(Stream& stream) {
  for_each_scalar([&]<class T>() { TaskRunner(stream).provide<SurveyColumns<T>, ScaleColumns<T>, SumSquares<T>>(); });
}

}  // namespace gpu
}  // namespace verla::detail
