#include "householder/packing_tasks.hpp"

#include "backends/tasks.hpp"

namespace verla::detail {

template <class T>
template <class Crew>
VERLA_INLINE void MoveAboveBlocks<T>::run(const Crew& crew, Index b, Index item) const {
  const Run run(a, item);
  const VectorView<T> in = a.member(b).column(run.col);
  share_out(
      crew, run.begin, lesser(run.end, run.col / width * width), [&](Index i) { return in[i]; },
      [&](Index i, T x) {
        r.member(b)(i, run.col) = x;
        in[i] = T{};
      });
}

void provide_packing_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() { runner.provide<MoveAboveBlocks<T>, Unpack<T>>(); });
}

}  // namespace verla::detail
