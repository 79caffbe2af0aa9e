// The functions of verla/qr.hpp.
#include "qr/drivers.hpp"
#include "routine/entry.hpp"
#include "verla/qr.hpp"

namespace verla {
namespace {

using namespace detail;

/// Without pivoting, `pivots` is empty.
template <class T>
PivotedQrFactors<T> factor(const Routine& routine, const char* name, const Queue& queue, MatrixView<const T> a,
                           const QrOptions& options) {
  expect_value_call(name, queue, a);
  const Index inner = inner_size(a.rows, a.cols, options.mode == QrMode::complete);
  PivotedQrFactors<T> result{{queue, a.rows, options.mode == QrMode::r ? 0 : inner, a.count},
                             {queue, inner, a.cols, a.count},
                             {queue, &routine == &pivoted_qr_routine ? a.cols : 0, a.count},
                             {}};
  result.report =
      complete_or_throw(queue, Request(routine, name, a, result.q, result.r, result.pivots).checked_as(options));
  return result;
}

/// The columns of `a` that hold reflectors, or all if tau is too long.
template <class T>
MatrixView<const T> reflectors_of(MatrixView<const T> a, VectorView<const T> tau) {
  return a.columns(0, lesser(a.cols, tau.size));
}

}  // namespace

template <ReadableScalar T>
QrFactors<std::remove_const_t<T>> qr(const Queue& queue, MatrixView<T> a, const QrOptions& options) {
  auto result = factor<std::remove_const_t<T>>(factor_qr_routine, "qr", queue, a, options);
  return {std::move(result.q), std::move(result.r), std::move(result.report)};
}

template <ReadableScalar T>
PivotedQrFactors<std::remove_const_t<T>> pivoted_qr(const Queue& queue, MatrixView<T> a, const QrOptions& options) {
  return factor<std::remove_const_t<T>>(pivoted_qr_routine, "pivoted_qr", queue, a, options);
}

template <ReadableScalar T>
BatchReport check_qr(const Queue& queue, MatrixView<T> a, MatrixInput<T> q, MatrixInput<T> r,
                     const CheckQrOptions& options) {
  return complete_or_throw(queue, Request(check_qr_routine, "check_qr", a, q, r).checked_as(options));
}

template <Scalar T>
Event geqrf(const Queue& queue, MatrixView<T> a, std::type_identity_t<VectorView<T>> tau,
            const FactorOptions& options) {
  return start_with(queue, {geqrf_routine, "geqrf", a, a, tau}, options);
}

template <Scalar T>
Event geqp3(const Queue& queue, MatrixView<T> a, VectorView<Index> pivots, std::type_identity_t<VectorView<T>> tau,
            const FactorOptions& options) {
  return start_with(queue, {geqp3_routine, "geqp3", a, a, tau, pivots}, options);
}

template <Scalar T>
Event ungqr(const Queue& queue, MatrixView<T> a, VectorInput<T> tau, const FactorOptions& options) {
  return start_with(queue, {ungqr_routine, "ungqr", reflectors_of<T>(a, tau), tau, a}, options);
}

template <Scalar T>
Event unmqr(const Queue& queue, Side side, Form form, MatrixInput<T> a, VectorInput<T> tau, MatrixView<T> c,
            const FactorOptions& options) {
  return start_with(
      queue, Request(unmqr_routine, "unmqr", reflectors_of<T>(a, tau), tau, c, c).set("side", side).set("form", form),
      options);
}

template <Scalar T>
Event factor_qr(const Queue& queue, MatrixInput<T> a, MatrixView<T> q, std::type_identity_t<MatrixView<T>> r,
                const FactorOptions& options) {
  return start_with(queue, {factor_qr_routine, "factor_qr", a, q.cols == 0 ? no_columns<T>(a.rows, a.count) : q, r},
                    options);
}

template <Scalar T>
Index geqrf_scratch_size(const Queue& queue, Index rows, Index cols, Index count) {
  return scratch_size(queue, Request::sized(geqrf_routine, __func__, type_of<T>, count, {{'m', rows}, {'n', cols}}));
}

template <Scalar T>
Index geqp3_scratch_size(const Queue& queue, Index rows, Index cols, Index count) {
  return scratch_size(queue, Request::sized(geqp3_routine, __func__, type_of<T>, count, {{'m', rows}, {'n', cols}}));
}

template <Scalar T>
Index ungqr_scratch_size(const Queue& queue, Index rows, Index cols, Index reflectors, Index count) {
  return scratch_size(
      queue, Request::sized(ungqr_routine, __func__, type_of<T>, count, {{'m', rows}, {'j', cols}, {'r', reflectors}}));
}

template <Scalar T>
Index unmqr_scratch_size(const Queue& queue, Side side, Index rows, Index cols, Index reflectors, Index count) {
  const Index order = side == Side::left ? rows : cols;
  return scratch_size(queue, Request::sized(unmqr_routine, __func__, type_of<T>, count,
                                            {{'m', rows}, {'n', cols}, {'p', order}, {'r', reflectors}})
                                 .set("side", side));
}

template <Scalar T>
Index factor_qr_scratch_size(const Queue& queue, QrMode mode, Index rows, Index cols, Index count) {
  const Index inner = inner_size(rows, cols, mode == QrMode::complete);
  return scratch_size(queue,
                      Request::sized(factor_qr_routine, __func__, type_of<T>, count,
                                     {{'m', rows}, {'n', cols}, {'i', inner}, {'j', mode == QrMode::r ? 0 : inner}}));
}

#define VERLA_INSTANTIATE(T)        \
  VERLA_FOR_READABLE(qr, T)         \
  VERLA_FOR_READABLE(pivoted_qr, T) \
  VERLA_FOR_READABLE(check_qr, T)   \
  VERLA_FOR(geqrf, T)               \
  VERLA_FOR(geqp3, T)               \
  VERLA_FOR(ungqr, T)               \
  VERLA_FOR(unmqr, T)               \
  VERLA_FOR(factor_qr, T)           \
  VERLA_FOR(geqrf_scratch_size, T)  \
  VERLA_FOR(geqp3_scratch_size, T)  \
  VERLA_FOR(ungqr_scratch_size, T)  \
  VERLA_FOR(unmqr_scratch_size, T)  \
  VERLA_FOR(factor_qr_scratch_size, T)
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla
