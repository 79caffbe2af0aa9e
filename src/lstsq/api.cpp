// Both levels of least squares.
#include "verla/least_squares.hpp"

#include "lstsq/driver.hpp"
#include "routine/qr_call.hpp"

namespace verla {
namespace {

using namespace detail;

void expect_system(const char* routine, const RawView& a, const RawView& b, const std::optional<double>& rcond) {
  expect_valid(routine, "a", a);
  expect_shape(routine, "b", b, a.layout.rows, b.layout.cols, a.layout.count);
  if (rcond && !(*rcond >= 0 && *rcond < 1)) reject(routine, "rcond from 0 to below 1", std::to_string(*rcond));
}

template <class T>
LeastSquares<T> attempt(const Queue& queue, MatrixView<const T> a, MatrixView<const T> b, const LstsqOptions& options) {
  LeastSquares<T> result{{queue, a.cols, b.cols, a.count}, {}, {queue, b.cols, a.count}, {}};
  const Vector<Index> ranks(queue, a.count);
  const Vector<Report> reports(queue, a.count);
  const DeviceInput<T> matrix(queue, a);
  const DeviceInput<T> sides(queue, b);
  gelsy<T>(queue, matrix.view(), sides.view(), result.x, ranks, result.residual_norms,
           {.reports = reports, .rcond = options.rcond, .check = options.check})
      .wait();
  result.ranks = ranks.to_host();
  result.report.members = reports.to_host();
  return result;
}

template <class T>
LeastSquares<T> fit(const Queue& queue, MatrixView<const T> a, MatrixView<const T> b, const LstsqOptions& options) {
  constexpr const char* routine = "lstsq";
  expect_system(routine, raw(a), raw(b), options.rcond);
  expect_not_recording(routine, queue);
  LeastSquares<T> result = attempt(queue, a, b, options);
  recover_and_conclude(routine, queue, result.report, [&](const Queue& spare, Index member) {
    const auto second = attempt<T>(spare, fetch_member(queue, spare, a, member), fetch_member(queue, spare, b, member),
                                   {.rcond = options.rcond});
    queue.copy<T>(second.x, result.x.member(member)).wait();
    queue.copy<Real<T>>(second.residual_norms, result.residual_norms.member(member)).wait();
    result.ranks[static_cast<std::size_t>(member)] = second.ranks.front();
    return second.report.members.front();
  });
  return result;
}

}  // namespace

template <ReadableScalar T>
LeastSquares<std::remove_const_t<T>> lstsq(const Queue& queue, MatrixView<T> a, MatrixInput<T> b,
                                           const LstsqOptions& options) {
  return fit<std::remove_const_t<T>>(queue, a, b, options);
}

template <Scalar T>
Event gelsy(const Queue& queue, MatrixInput<T> a, MatrixInput<T> b, MatrixView<T> x, std::span<Index> ranks,
            VectorView<Real<T>> residual_norms, const GelsyOptions& options) {
  constexpr const char* routine = "gelsy";
  expect_system(routine, raw(a), raw(b), options.rcond);
  expect_shape(routine, "x", raw(x), a.cols, b.cols, a.count);
  expect_shape(routine, "residual_norms", raw(as_columns(residual_norms)), b.cols, 1, a.count);
  if (std::ssize(ranks) < a.count)
    reject(routine, "ranks for " + std::to_string(a.count) + " matrices", std::to_string(ranks.size()));
  const auto each_rank = contiguous(ranks.data(), 1, a.count);
  Arguments arguments(routine, queue);
  arguments.reads("a", a);
  arguments.reads("b", b);
  arguments.writes("x", x);
  arguments.writes("ranks", as_columns(each_rank));
  arguments.writes("residual_norms", as_columns(residual_norms));
  std::optional<Real<T>> rcond;
  if (options.rcond) rcond = static_cast<Real<T>>(*options.rcond);
  return submit(routine, queue, arguments,
                LeastSquaresProblem<Native<T>>{native(a), native(b), native(x), each_rank, residual_norms, rcond},
                options, default_seed, false);
}

template <Scalar T>
Index gelsy_scratch_size(const Queue& queue, Index rows, Index cols, Index right_sides, Index count) {
  constexpr const char* routine = "gelsy_scratch_size";
  return scratch_size(
      queue, LeastSquaresProblem<Native<T>>{
                 sized<T>(routine, rows, cols, count), sized<T>(routine, rows, right_sides, count), {}, {}, {}, {}});
}

#define VERLA_INSTANTIATE(T)                                                                                       \
  template LeastSquares<T> lstsq<T>(const Queue&, MatrixView<T>, MatrixInput<T>, const LstsqOptions&);             \
  template LeastSquares<T> lstsq<const T>(const Queue&, MatrixView<const T>, MatrixInput<T>, const LstsqOptions&); \
  template Event gelsy<T>(const Queue&, MatrixInput<T>, MatrixInput<T>, MatrixView<T>, std::span<Index>,           \
                          VectorView<Real<T>>, const GelsyOptions&);                                               \
  template Index gelsy_scratch_size<T>(const Queue&, Index, Index, Index, Index);
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla
