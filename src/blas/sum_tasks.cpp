#include "blas/sum_tasks.hpp"

#include "backends/tasks.hpp"

namespace verla::detail {

template <class T>
template <class Crew>
VERLA_INLINE void SumMembers<T>::run(const Crew& crew, Index /*member*/, Index item) const {
  const Index i = item % sum.rows;
  const Index j = item / sum.rows;
  const T total = crew_sum(crew, 0, parts.count, [&](Index part) { return parts.member(part)(i, j); });
  if (crew.lane() == 0) sum(i, j) = total;
}

void provide_sum_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() { runner.provide<SumMembers<T>, SumFewMembers<T>>(); });
}

}  // namespace verla::detail
