#include "check/order_tasks.hpp"

#include "backends/tasks.hpp"
#include "numerics/scaling.hpp"
#include "runtime/crew.hpp"

namespace verla::detail {

template <class T>
template <class Crew>
VERLA_INLINE void InspectPivotOrder<T>::run(const Crew& crew, Index b, Index item) const {
  const Index first = item * columns_in_task;
  for_own_rows(crew, first, lesser(r.cols, first + columns_in_task),
               [&](Index col) { disorder.member(b)[col] = r.rows == 0 || is_in_order(b, col) ? 0 : 1; });
}

/// Norms that agree to about half of their digits count as tied, and so do subnormal ones.
template <class T>
VERLA_INLINE bool InspectPivotOrder<T>::is_in_order(Index b, Index col) const {
  const MatrixView<const T> own = r.member(b);
  const bool graded = column_largest.data != nullptr;
  const Scaling<R> scaling(graded ? column_largest.member(b)[col] : magnitude(own(0, 0)));
  const R allowance = graded ? smallest_safe_square<R> : rounding * squared_modulus(scaling.apply(own(0, 0)));
  const R tied = 1 + 32 * std::sqrt(epsilon<R>);
  R squares = 0;
  bool ordered = true;
  for (Index j = lesser(col, r.rows - 1); j >= 0; --j) {
    const R pivot = scaling.apply(magnitude(own(j, j)) + smallest_normal<R>);
    squares += squared_modulus(scaling.apply(own(j, col)));
    ordered &= squares <= tied * pivot * pivot + allowance;
  }
  return ordered;
}

void provide_order_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() { runner.provide<InspectPivotOrder<T>>(); });
}

}  // namespace verla::detail
