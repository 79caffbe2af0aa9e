// The functions of verla/lu.hpp.
#include "lu/drivers.hpp"
#include "routine/entry.hpp"
#include "runtime/host/ieee_mode.hpp"
#include "verla/lu.hpp"

namespace verla {
namespace {

using namespace detail;

template <class Options>
Request with_lu_options(Request request, const Options& options) {
  request.checked_as(options);
  if constexpr (requires { options.assume; }) request.set("assume", options.assume).set("triangle", options.triangle);
  if constexpr (requires { options.form; }) request.set("form", options.form);
  if constexpr (requires { options.rcond; }) {
    const cpu::IeeeMode mode;
    if (options.rcond) set_least_rcond(request, *options.rcond);
  }
  return request;
}

template <class Numbers>
auto one_for_each(Numbers& numbers) {
  return contiguous(numbers.data(), 1, std::ssize(numbers));
}

}  // namespace

template <ReadableScalar T>
PackedLu<std::remove_const_t<T>> lu_factor(const Queue& queue, MatrixView<T> a, const LuOptions& options) {
  expect_value_call(__func__, queue, a);
  PackedLu<std::remove_const_t<T>> result{
      {queue, a.rows, a.cols, a.count}, {queue, lesser(a.rows, a.cols), a.count}, {}};
  result.report =
      complete_or_throw(queue, with_lu_options({getrf_routine, __func__, a, result.lu, result.pivots}, options));
  return result;
}

template <ReadableScalar T>
LuFactors<std::remove_const_t<T>> lu(const Queue& queue, MatrixView<T> a, const LuOptions& options) {
  expect_value_call(__func__, queue, a);
  const Index k = lesser(a.rows, a.cols);
  LuFactors<std::remove_const_t<T>> result{
      {queue, a.rows, a.count}, {queue, a.rows, k, a.count}, {queue, k, a.cols, a.count}, {}};
  result.report =
      complete_or_throw(queue, with_lu_options({plu_routine, __func__, a, result.order, result.l, result.u}, options));
  return result;
}

template <ReadableScalar T>
Solution<std::remove_const_t<T>> solve(const Queue& queue, MatrixView<T> a, MatrixInput<T> b,
                                       const SolveOptions& options) {
  expect_value_call(__func__, queue, a);
  expect_valid(__func__, "b", raw(b));
  Solution<std::remove_const_t<T>> result{{queue, b.rows, b.cols, b.count}, {}};
  result.report = complete_or_throw(queue, with_lu_options({gesv_routine, __func__, a, b, result.x}, options));
  return result;
}

template <ReadableScalar T>
Solution<std::remove_const_t<T>> lu_solve(const Queue& queue, MatrixView<T> lu, VectorView<const Index> pivots,
                                          MatrixInput<T> b, const LuSolveOptions& options) {
  expect_valid(__func__, "b", raw(b));
  expect_not_recording(__func__, queue);
  Solution<std::remove_const_t<T>> result{{queue, b.rows, b.cols, b.count}, {}};
  result.report =
      complete_or_throw(queue, with_lu_options({getrs_routine, __func__, lu, pivots, b, result.x}, options));
  return result;
}

template <ReadableScalar T>
Solution<std::remove_const_t<T>> inv(const Queue& queue, MatrixView<T> a, const InvOptions& options) {
  expect_square(__func__, "a", raw(a));
  expect_value_call(__func__, queue, a);
  Solution<std::remove_const_t<T>> result{{queue, a.rows, a.rows, a.count}, {}};
  result.report = complete_or_throw(queue, with_lu_options({geinv_routine, __func__, a, result.x}, options));
  return result;
}

template <ReadableScalar T>
Determinants<std::remove_const_t<T>> det(const Queue& queue, MatrixView<T> a, const LuOptions& options) {
  expect_value_call(__func__, queue, a);
  Determinants<std::remove_const_t<T>> result{std::vector<std::remove_const_t<T>>(a.count), {}};
  result.report =
      complete_or_throw(queue, with_lu_options({gedet_routine, __func__, a, one_for_each(result.values)}, options));
  return result;
}

template <ReadableScalar T>
LogDeterminants<std::remove_const_t<T>> slogdet(const Queue& queue, MatrixView<T> a, const LuOptions& options) {
  expect_value_call(__func__, queue, a);
  LogDeterminants<std::remove_const_t<T>> result{
      std::vector<std::remove_const_t<T>>(a.count), std::vector<Real<T>>(a.count), {}};
  const Request request(gelogdet_routine, __func__, a, one_for_each(result.signs), one_for_each(result.logarithms));
  result.report = complete_or_throw(queue, with_lu_options(request, options));
  return result;
}

template <Scalar T>
Event getrf(const Queue& queue, MatrixInput<T> a, MatrixView<T> lu, VectorView<Index> pivots,
            const GetrfOptions& options) {
  return start_with(queue, {getrf_routine, __func__, a, lu, pivots}, options);
}

template <Scalar T>
Event getrs(const Queue& queue, MatrixInput<T> lu, VectorView<const Index> pivots, MatrixInput<T> b, MatrixView<T> x,
            const GetrsOptions& options) {
  return start_with(queue, with_lu_options({getrs_routine, __func__, lu, pivots, b, x}, options), options);
}

template <Scalar T>
Event gesv(const Queue& queue, MatrixInput<T> a, MatrixInput<T> b, MatrixView<T> x, const GesvOptions& options) {
  return start_with(queue, with_lu_options({gesv_routine, __func__, a, b, x}, options), options);
}

template <Scalar T>
Event geinv(const Queue& queue, MatrixInput<T> a, MatrixView<T> inverse, const GeinvOptions& options) {
  return start_with(queue, with_lu_options({geinv_routine, __func__, a, inverse}, options), options);
}

template <Scalar T>
Event gedet(const Queue& queue, MatrixInput<T> a, std::span<T> values, const GetrfOptions& options) {
  return start_with(queue, {gedet_routine, __func__, a, one_for_each(values)}, options);
}

template <Scalar T>
Event gelogdet(const Queue& queue, MatrixInput<T> a, std::span<T> signs, std::span<Real<T>> logarithms,
               const GetrfOptions& options) {
  return start_with(queue, {gelogdet_routine, __func__, a, one_for_each(signs), one_for_each(logarithms)}, options);
}

template <Scalar T>
Index getrf_scratch_size(const Queue& queue, Index rows, Index cols, Index count) {
  return scratch_size(queue, Request::sized(getrf_routine, __func__, type_of<T>, count, {{'m', rows}, {'n', cols}}));
}

template <Scalar T>
Index gesv_scratch_size(const Queue& queue, Index n, Index right_sides, Index count) {
  return scratch_size(queue, Request::sized(gesv_routine, __func__, type_of<T>, count, {{'n', n}, {'p', right_sides}}));
}

template <Scalar T>
Index geinv_scratch_size(const Queue& queue, Index n, Index count) {
  return scratch_size(queue, Request::sized(geinv_routine, __func__, type_of<T>, count, {{'n', n}}));
}

template <Scalar T>
Index gedet_scratch_size(const Queue& queue, Index n, Index count) {
  return scratch_size(queue, Request::sized(gedet_routine, __func__, type_of<T>, count, {{'n', n}}));
}

#define VERLA_INSTANTIATE(T)       \
  VERLA_FOR_READABLE(lu_factor, T) \
  VERLA_FOR_READABLE(lu, T)        \
  VERLA_FOR_READABLE(solve, T)     \
  VERLA_FOR_READABLE(lu_solve, T)  \
  VERLA_FOR_READABLE(inv, T)       \
  VERLA_FOR_READABLE(det, T)       \
  VERLA_FOR_READABLE(slogdet, T)   \
  VERLA_FOR(getrf, T)              \
  VERLA_FOR(getrs, T)              \
  VERLA_FOR(gesv, T)               \
  VERLA_FOR(geinv, T)              \
  VERLA_FOR(gedet, T)              \
  VERLA_FOR(gelogdet, T)           \
  VERLA_FOR(getrf_scratch_size, T) \
  VERLA_FOR(gesv_scratch_size, T)  \
  VERLA_FOR(geinv_scratch_size, T) \
  VERLA_FOR(gedet_scratch_size, T)
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla
