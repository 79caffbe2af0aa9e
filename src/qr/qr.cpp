// The value level of QR, and its check for factors from anywhere.
#include "verla/qr.hpp"

#include "householder/packing_tasks.hpp"
#include "qr/routines.hpp"
#include "routine/qr_call.hpp"

namespace verla {
namespace {

using namespace detail;

/// Arrays for the factors. Without pivoting, `pivots` is empty.
template <class T>
PivotedQrFactors<T> allocate_factors(const Queue& queue, MatrixView<const T> a, QrMode mode, bool pivot) {
  const Index r_rows = mode == QrMode::complete ? a.rows : lesser(a.rows, a.cols);
  return {{queue, a.rows, mode == QrMode::r ? 0 : r_rows, a.count},
          {queue, r_rows, a.cols, a.count},
          {queue, pivot ? a.cols : 0, a.count},
          {}};
}

template <class T>
PivotedQrFactors<T> attempt_plain(const Queue& queue, MatrixView<const T> a, const QrOptions& options) {
  auto result = allocate_factors(queue, a, options.mode, false);
  const Vector<Report> reports(queue, a.count);
  const DeviceInput<T> input(queue, a);
  factor_qr<T>(queue, input.view(), result.q, result.r,
               {.reports = reports, .check = options.check, .seed = options.seed})
      .wait();
  result.report.members = reports.to_host();
  return result;
}

/// geqp3 and then ungqr. A member's report has the first failure of the two, or else their larger figures.
template <class T>
PivotedQrFactors<T> attempt_pivoted(const Queue& queue, MatrixView<const T> a, const QrOptions& options) {
  auto result = allocate_factors(queue, a, options.mode, true);
  const Index k = lesser(a.rows, a.cols);
  const Matrix<T> packed(queue, a);
  const Vector<T> tau(queue, k, a.count);
  const Vector<Report> reports(queue, a.count);
  const FactorOptions call{.reports = reports, .check = options.check, .seed = options.seed};
  geqp3<T>(queue, packed, result.pivots, tau, call).wait();
  result.report.members = reports.to_host();

  Stream& stream = queue.state().stream();
  const Unpack<Native<T>> triangle{native<T>(result.r), {native<T>(packed), Part::upper}};
  queue.state().submit({}, 0, [&](std::byte*) { stream.run(triangle); }).wait();
  if (options.mode == QrMode::r) return result;

  queue.copy<T>(packed.columns(0, k), result.q.columns(0, k));
  ungqr<T>(queue, result.q, tau, call).wait();
  const std::vector<Report> formed = reports.to_host();
  for (std::size_t b = 0; b < formed.size(); ++b) {
    Report& member = result.report.members[b];
    if (succeeded(member.status)) member = summarize({member, formed[b]});
  }
  return result;
}

template <class T, class Attempt>
PivotedQrFactors<T> factor(const char* routine, const Queue& queue, MatrixView<const T> a, const QrOptions& options,
                           Attempt attempt) {
  expect_valid(routine, "a", raw(a));
  expect_not_recording(routine, queue);
  PivotedQrFactors<T> result = attempt(queue, a, options);
  recover_and_conclude(routine, queue, result.report, [&](const Queue& spare, Index b) {
    const PivotedQrFactors<T> second = attempt(spare, fetch_member(queue, spare, a, b), {.mode = options.mode});
    queue.copy<T>(second.q, result.q.member(b)).wait();
    queue.copy<T>(second.r, result.r.member(b)).wait();
    queue.copy<Index>(second.pivots, result.pivots.member(b)).wait();
    return second.report.members.front();
  });
  return result;
}

template <class T>
BatchReport check(const Queue& queue, MatrixView<const T> a, MatrixView<const T> q, MatrixView<const T> r,
                  std::uint64_t seed) {
  constexpr const char* routine = "check_qr";
  const Index inner = q.cols == a.rows ? a.rows : lesser(a.rows, a.cols);
  expect_valid(routine, "a", raw(a));
  expect_shape(routine, "q", raw(q), a.rows, inner, a.count);
  expect_shape(routine, "r", raw(r), inner, a.cols, a.count);
  expect_not_recording(routine, queue);

  const DeviceInput<T> matrix(queue, a);
  const DeviceInput<T> basis(queue, q);
  const DeviceInput<T> triangle(queue, r);
  const Vector<Report> reports(queue, a.count);
  Arguments arguments(routine, queue);
  const ClaimedQr<Native<T>> claim{native(matrix.view()), native(basis.view()), native(triangle.view())};
  submit(routine, queue, arguments, claim, FactorOptions{.reports = reports}, seed, q.empty()).wait();
  return summarize(reports.to_host());
}

}  // namespace

template <ReadableScalar T>
QrFactors<std::remove_const_t<T>> qr(const Queue& queue, MatrixView<T> a, const QrOptions& options) {
  using Value = std::remove_const_t<T>;
  auto result = factor<Value>("qr", queue, a, options, attempt_plain<Value>);
  return {std::move(result.q), std::move(result.r), std::move(result.report)};
}

template <ReadableScalar T>
PivotedQrFactors<std::remove_const_t<T>> pivoted_qr(const Queue& queue, MatrixView<T> a, const QrOptions& options) {
  using Value = std::remove_const_t<T>;
  return factor<Value>("pivoted_qr", queue, a, options, attempt_pivoted<Value>);
}

template <ReadableScalar T>
BatchReport check_qr(const Queue& queue, MatrixView<T> a, MatrixInput<T> q, MatrixInput<T> r,
                     const CheckQrOptions& options) {
  return check<std::remove_const_t<T>>(queue, a, q, r, options.seed);
}

#define VERLA_INSTANTIATE_READABLE(T)                                                                             \
  template QrFactors<std::remove_const_t<T>> qr<T>(const Queue&, MatrixView<T>, const QrOptions&);                \
  template PivotedQrFactors<std::remove_const_t<T>> pivoted_qr<T>(const Queue&, MatrixView<T>, const QrOptions&); \
  template BatchReport check_qr<T>(const Queue&, MatrixView<T>, MatrixInput<T>, MatrixInput<T>, const CheckQrOptions&);
#define VERLA_INSTANTIATE(T) VERLA_INSTANTIATE_READABLE(T) VERLA_INSTANTIATE_READABLE(const T)
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE_READABLE
#undef VERLA_INSTANTIATE

}  // namespace verla
