// The functions of verla/cholesky.hpp.
#include "cholesky/drivers.hpp"
#include "routine/entry.hpp"
#include "runtime/host/ieee_mode.hpp"
#include "verla/cholesky.hpp"

namespace verla {
namespace {

using namespace detail;

template <class Options>
Request with_cholesky_options(Request request, const Options& options) {
  request.set("upper", options.upper).checked_as(options);
  if constexpr (requires { options.triangle; }) request.set("triangle", options.triangle);
  if constexpr (requires { options.tolerance; }) {
    const cpu::IeeeMode mode;
    if (options.tolerance) set_pivot_tolerance(request, *options.tolerance);
  }
  return request;
}

}  // namespace

template <ReadableScalar T>
CholeskyFactor<std::remove_const_t<T>> cholesky(const Queue& queue, MatrixView<T> a, const CholeskyOptions& options) {
  expect_square(__func__, "a", raw(a));
  expect_value_call(__func__, queue, a);
  CholeskyFactor<std::remove_const_t<T>> result{{queue, a.rows, a.rows, a.count}, {}};
  result.report = complete_or_throw(queue, with_cholesky_options({potrf_routine, __func__, a, result.factor}, options));
  return result;
}

template <ReadableScalar T>
BatchReport check_cholesky(const Queue& queue, MatrixView<T> a, MatrixInput<T> factor, const CholeskyOptions& options) {
  return complete_or_throw(queue, with_cholesky_options({check_cholesky_routine, __func__, a, factor}, options));
}

template <ReadableScalar T>
CholeskySolution<std::remove_const_t<T>> cho_solve(const Queue& queue, MatrixView<T> factor, MatrixInput<T> b,
                                                   const ChoSolveOptions& options) {
  expect_valid(__func__, "factor", raw(factor));
  expect_valid(__func__, "b", raw(b));
  expect_not_recording(__func__, queue);
  CholeskySolution<std::remove_const_t<T>> result{{queue, b.rows, b.cols, b.count}, {}};
  result.report =
      complete_or_throw(queue, with_cholesky_options({potrs_routine, __func__, factor, b, result.x}, options));
  return result;
}

template <ReadableScalar T>
PivotedCholeskyFactor<std::remove_const_t<T>> pivoted_cholesky(const Queue& queue, MatrixView<T> a,
                                                               const PivotedCholeskyOptions& options) {
  expect_square(__func__, "a", raw(a));
  expect_value_call(__func__, queue, a);
  PivotedCholeskyFactor<std::remove_const_t<T>> result{
      {queue, a.rows, a.rows, a.count}, {queue, a.rows, a.count}, std::vector<Index>(a.count), {}};
  const auto ranks = contiguous(result.ranks.data(), 1, a.count);
  result.report = complete_or_throw(
      queue, with_cholesky_options({pstrf_routine, __func__, a, result.factor, result.pivots, ranks}, options));
  return result;
}

template <Scalar T>
Event potrf(const Queue& queue, MatrixInput<T> a, MatrixView<T> factor, const PotrfOptions& options) {
  return start_with(queue, with_cholesky_options({potrf_routine, __func__, a, factor}, options), options);
}

template <Scalar T>
Event potrs(const Queue& queue, MatrixInput<T> factor, MatrixInput<T> b, MatrixView<T> x, const PotrsOptions& options) {
  return start_with(queue, with_cholesky_options({potrs_routine, __func__, factor, b, x}, options), options);
}

template <Scalar T>
Event pstrf(const Queue& queue, MatrixInput<T> a, MatrixView<T> factor, VectorView<Index> pivots,
            std::span<Index> ranks, const PstrfOptions& options) {
  const Request request(pstrf_routine, __func__, a, factor, pivots, contiguous(ranks.data(), 1, std::ssize(ranks)));
  return start_with(queue, with_cholesky_options(request, options), options);
}

template <Scalar T>
Index potrf_scratch_size(const Queue& queue, Index n, Index count) {
  return scratch_size(queue, Request::sized(potrf_routine, __func__, type_of<T>, count, {{'n', n}}));
}

template <Scalar T>
Index potrs_scratch_size(const Queue& queue, Index n, Index right_sides, Index count) {
  return scratch_size(queue,
                      Request::sized(potrs_routine, __func__, type_of<T>, count, {{'n', n}, {'p', right_sides}}));
}

template <Scalar T>
Index pstrf_scratch_size(const Queue& queue, Index n, Index count) {
  return scratch_size(queue, Request::sized(pstrf_routine, __func__, type_of<T>, count, {{'n', n}}));
}

#define VERLA_INSTANTIATE(T)              \
  VERLA_FOR_READABLE(cholesky, T)         \
  VERLA_FOR_READABLE(check_cholesky, T)   \
  VERLA_FOR_READABLE(cho_solve, T)        \
  VERLA_FOR_READABLE(pivoted_cholesky, T) \
  VERLA_FOR(potrf, T)                     \
  VERLA_FOR(potrs, T)                     \
  VERLA_FOR(pstrf, T)                     \
  VERLA_FOR(potrf_scratch_size, T)        \
  VERLA_FOR(potrs_scratch_size, T)        \
  VERLA_FOR(pstrf_scratch_size, T)
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla
