// The queue level of QR.
#include "qr/routines.hpp"
#include "routine/qr_call.hpp"
#include "verla/qr.hpp"

namespace verla {
namespace {

using namespace detail;

/// Adds a matrix that is factored in place, and its τ.
template <class T>
void add_packed(const char* routine, Arguments& arguments, MatrixView<T> a, VectorView<T> tau) {
  arguments.writes("a", a);
  expect_shape(routine, "tau", raw(as_columns(tau)), lesser(a.rows, a.cols), 1, a.count);
  arguments.writes("tau", as_columns(tau));
}

void expect_reflectors(const char* routine, Index reflectors, Index rows, Index cols) {
  if (reflectors < 0 || reflectors > lesser(rows, cols)) {
    reject(routine, "tau to have at most " + std::to_string(lesser(rows, cols)) + " entries, one for each reflector",
           std::to_string(reflectors));
  }
}

void expect_not_wide(const char* routine, Index rows, Index cols) {
  if (cols > rows) reject(routine, "a to have no more columns than rows", describe_shape(rows, cols, 1));
}

template <class T>
void add_tau(const char* routine, Arguments& arguments, VectorView<const T> tau, const MatrixView<const T>& a) {
  expect_reflectors(routine, tau.size, a.rows, a.cols);
  expect_shape(routine, "tau", raw(as_columns(tau)), tau.size, 1, a.count);
  arguments.reads("tau", as_columns(tau));
}

}  // namespace

template <Scalar T>
Event geqrf(const Queue& queue, MatrixView<T> a, std::type_identity_t<VectorView<T>> tau,
            const FactorOptions& options) {
  constexpr const char* routine = "geqrf";
  Arguments arguments(routine, queue);
  add_packed(routine, arguments, a, tau);
  return submit(routine, queue, arguments, PackedQr<Native<T>>{native(a), native(tau)}, options, options.seed,
                a.empty());
}

template <Scalar T>
Event geqp3(const Queue& queue, MatrixView<T> a, VectorView<Index> pivots, std::type_identity_t<VectorView<T>> tau,
            const FactorOptions& options) {
  constexpr const char* routine = "geqp3";
  Arguments arguments(routine, queue);
  add_packed(routine, arguments, a, tau);
  expect_shape(routine, "pivots", raw(as_columns(pivots)), a.cols, 1, a.count);
  arguments.writes("pivots", as_columns(pivots));
  return submit(routine, queue, arguments, PivotedQr<Native<T>>{native(a), native(tau), pivots}, options, options.seed,
                pivots.empty());
}

template <Scalar T>
Event ungqr(const Queue& queue, MatrixView<T> a, VectorInput<T> tau, const FactorOptions& options) {
  constexpr const char* routine = "ungqr";
  Arguments arguments(routine, queue);
  arguments.writes("a", a);
  expect_not_wide(routine, a.rows, a.cols);
  add_tau<T>(routine, arguments, tau, a);
  return submit(routine, queue, arguments, FormQ<Native<T>>{native(a), native(tau)}, options, options.seed, a.empty());
}

template <Scalar T>
Event unmqr(const Queue& queue, Side side, Form form, MatrixInput<T> a, VectorInput<T> tau, MatrixView<T> c,
            const FactorOptions& options) {
  constexpr const char* routine = "unmqr";
  // c·Q is (Qᵀ·cᵀ)ᵀ, and a transposition is an adjoint with a conjugation.
  const bool right = side == Side::right;
  const bool transposes = (form == Form::transposed || form == Form::adjoint) != right;
  const bool conjugates = form == Form::conjugated || form == Form::adjoint;
  Arguments arguments(routine, queue);
  expect_valid(routine, "a", raw(a));
  add_tau<T>(routine, arguments, tau, a);
  arguments.reads("a", a.columns(0, tau.size));
  expect_shape(routine, "c", raw(c), right ? c.rows : a.rows, right ? a.rows : c.cols, a.count);
  arguments.writes("c", c);
  const ApplyQ<Native<T>> problem{native(right ? c.transposed() : c), native(a), native(tau),
                                  transposes ? Apply::q_adjoint : Apply::q, is_complex<T> && transposes != conjugates};
  return submit(routine, queue, arguments, problem, options, options.seed, c.empty());
}

template <Scalar T>
Event factor_qr(const Queue& queue, MatrixInput<T> a, MatrixView<T> q, std::type_identity_t<MatrixView<T>> r,
                const FactorOptions& options) {
  constexpr const char* routine = "factor_qr";
  const Index k = lesser(a.rows, a.cols);
  const Index r_rows = q.cols == a.rows ? a.rows : k;
  Arguments arguments(routine, queue);
  arguments.reads("a", a);
  if (q.cols != 0) expect_shape(routine, "q", raw(q), a.rows, r_rows, a.count);
  expect_shape(routine, "r", raw(r), r_rows, a.cols, a.count);
  arguments.writes("q", q);
  arguments.writes("r", r);
  return submit(routine, queue, arguments, ExplicitQr<Native<T>>{native(a), native(q), native(r)}, options,
                options.seed, q.empty() && r.empty());
}

template <Scalar T>
Index geqrf_scratch_size(const Queue& queue, Index rows, Index cols, Index count) {
  return scratch_size(
      queue, PackedQr<Native<T>>{sized<T>("geqrf_scratch_size", rows, cols, count), {nullptr, lesser(rows, cols)}});
}

template <Scalar T>
Index geqp3_scratch_size(const Queue& queue, Index rows, Index cols, Index count) {
  return scratch_size(queue, PivotedQr<Native<T>>{
                                 sized<T>("geqp3_scratch_size", rows, cols, count), {nullptr, lesser(rows, cols)}, {}});
}

template <Scalar T>
Index ungqr_scratch_size(const Queue& queue, Index rows, Index cols, Index reflectors, Index count) {
  constexpr const char* routine = "ungqr_scratch_size";
  const auto a = sized<T>(routine, rows, cols, count);
  expect_not_wide(routine, rows, cols);
  expect_reflectors(routine, reflectors, rows, cols);
  return scratch_size(queue, FormQ<Native<T>>{a, {nullptr, reflectors}});
}

template <Scalar T>
Index unmqr_scratch_size(const Queue& queue, Side side, Index rows, Index cols, Index reflectors, Index count) {
  constexpr const char* routine = "unmqr_scratch_size";
  auto c = sized<T>(routine, rows, cols, count);
  if (side == Side::right) c = c.transposed();
  expect_reflectors(routine, reflectors, c.rows, c.rows);
  return scratch_size(queue, ApplyQ<Native<T>>{c, {}, {nullptr, reflectors}, Apply::q, false});
}

template <Scalar T>
Index factor_qr_scratch_size(const Queue& queue, QrMode mode, Index rows, Index cols, Index count) {
  constexpr const char* routine = "factor_qr_scratch_size";
  const auto a = sized<T>(routine, rows, cols, count);
  const Index r_rows = mode == QrMode::complete ? rows : lesser(rows, cols);
  return scratch_size(queue, ExplicitQr<Native<T>>{a, sized<T>(routine, rows, mode == QrMode::r ? 0 : r_rows, count),
                                                   sized<T>(routine, r_rows, cols, count)});
}

#define VERLA_INSTANTIATE(T)                                                                                     \
  template Event geqrf<T>(const Queue&, MatrixView<T>, VectorView<T>, const FactorOptions&);                     \
  template Event geqp3<T>(const Queue&, MatrixView<T>, VectorView<Index>, VectorView<T>, const FactorOptions&);  \
  template Event ungqr<T>(const Queue&, MatrixView<T>, VectorInput<T>, const FactorOptions&);                    \
  template Event unmqr<T>(const Queue&, Side, Form, MatrixInput<T>, VectorInput<T>, MatrixView<T>,               \
                          const FactorOptions&);                                                                 \
  template Event factor_qr<T>(const Queue&, MatrixInput<T>, MatrixView<T>, MatrixView<T>, const FactorOptions&); \
  template Index geqrf_scratch_size<T>(const Queue&, Index, Index, Index);                                       \
  template Index geqp3_scratch_size<T>(const Queue&, Index, Index, Index);                                       \
  template Index ungqr_scratch_size<T>(const Queue&, Index, Index, Index, Index);                                \
  template Index unmqr_scratch_size<T>(const Queue&, Side, Index, Index, Index, Index);                          \
  template Index factor_qr_scratch_size<T>(const Queue&, QrMode, Index, Index, Index);
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla
