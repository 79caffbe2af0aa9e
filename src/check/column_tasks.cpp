#include "check/column_tasks.hpp"

#include "backends/tasks.hpp"

namespace verla::detail {

template <class T>
template <class Crew>
VERLA_INLINE void UnscaleColumns<T>::run(const Crew& crew, Index b, Index item) const {
  const Run run = Run(to, item).within(part);
  const R unit = Scaling<R>(column_largest.member(b)[run.col]).unit();
  const VectorView<const T> in = from.member(b).column(run.col);
  const VectorView<T> out = to.member(b).column(run.col);
  share_out(
      crew, run.begin, run.end, [&](Index i) { return conjugate_if(conjugated, in[i] * unit); },
      [&](Index i, T x) {
        out[i] = x;
        if (!is_finite(x)) crew.raise(outputs[b].largest, magnitude(x));
      });
}

void provide_column_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() { runner.provide<UnscaleColumns<T>, FillDiagonal<T>>(); });
}

}  // namespace verla::detail
