// The functions of verla/exponential.hpp.
#include "exponential/driver.hpp"
#include "routine/entry.hpp"
#include "verla/exponential.hpp"

namespace verla {

using namespace detail;

template <ReadableScalar T>
Exponential<std::remove_const_t<T>> expm(const Queue& queue, MatrixView<T> a, const ExpmOptions& options) {
  expect_square(__func__, "a", raw(a));
  expect_value_call(__func__, queue, a);
  Exponential<std::remove_const_t<T>> result{{queue, a.rows, a.rows, a.count}, {}};
  result.report = complete_or_throw(queue, Request(geexp_routine, __func__, a, result.x).checked_as(options));
  return result;
}

template <Scalar T>
Event geexp(const Queue& queue, MatrixInput<T> a, MatrixView<T> x, const GeexpOptions& options) {
  return start_with(queue, {geexp_routine, __func__, a, x}, options);
}

template <Scalar T>
Index geexp_scratch_size(const Queue& queue, Index n, Index count) {
  return scratch_size(queue, Request::sized(geexp_routine, __func__, type_of<T>, count, {{'n', n}}));
}

#define VERLA_INSTANTIATE(T)  \
  VERLA_FOR_READABLE(expm, T) \
  VERLA_FOR(geexp, T)         \
  VERLA_FOR(geexp_scratch_size, T)
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla
