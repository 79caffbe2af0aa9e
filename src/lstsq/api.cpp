// The functions of verla/least_squares.hpp.
#include "lstsq/driver.hpp"
#include "routine/entry.hpp"
#include "verla/least_squares.hpp"

namespace verla {

using namespace detail;

template <ReadableScalar T>
LeastSquares<std::remove_const_t<T>> lstsq(const Queue& queue, MatrixView<T> a, MatrixInput<T> b,
                                           const LstsqOptions& options) {
  expect_value_call("lstsq", queue, a);
  expect_shape("lstsq", "b", raw(b), a.rows, b.cols, a.count);
  LeastSquares<std::remove_const_t<T>> fit{
      {queue, a.cols, b.cols, a.count}, std::vector<Index>(a.count), {queue, b.cols, a.count}, {}};
  Request request(gelsy_routine, "lstsq", a, b, fit.x, contiguous(fit.ranks.data(), 1, a.count), fit.residual_norms);
  std::optional<Vector<Real<T>>> s;
  if (options.rcond)
    request = cut_at_rcond(request, *options.rcond, as_columns(s.emplace(queue, lesser(a.rows, a.cols), a.count)));
  fit.report = complete_or_throw(queue, request.checked_as(options));
  return fit;
}

template <Scalar T>
Event gelsy(const Queue& queue, MatrixInput<T> a, MatrixInput<T> b, MatrixView<T> x, std::span<Index> ranks,
            VectorView<Real<T>> residual_norms, const GelsyOptions& options) {
  if (std::ssize(ranks) < a.count)
    reject("gelsy", "ranks for " + std::to_string(a.count) + " matrices", std::to_string(ranks.size()));
  Request request(gelsy_routine, "gelsy", a, b, x, contiguous(ranks.data(), 1, a.count), residual_norms);
  return start_with(queue, set_rcond(request, options.rcond), options);
}

template <Scalar T>
Index gelsy_scratch_size(const Queue& queue, Index rows, Index cols, Index right_sides, Index count) {
  return scratch_size(queue, Request::sized(gelsy_routine, __func__, type_of<T>, count,
                                            {{'m', rows}, {'n', cols}, {'p', right_sides}}));
}

#define VERLA_INSTANTIATE(T)   \
  VERLA_FOR_READABLE(lstsq, T) \
  VERLA_FOR(gelsy, T)          \
  VERLA_FOR(gelsy_scratch_size, T)
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla
