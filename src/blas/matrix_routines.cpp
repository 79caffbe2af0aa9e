// gemm and trsm of verla/blas.hpp.
#include "blas/triangular_solve.hpp"
#include "runtime/arguments.hpp"
#include "runtime/host/ieee_mode.hpp"
#include "verla/blas.hpp"

namespace verla {
namespace {

using namespace detail;

bool transposes(Form form) { return form == Form::transposed || form == Form::adjoint; }

template <class T>
Operand<Native<T>> operand(MatrixView<const T> a, Form form) {
  const bool conjugates = form == Form::conjugated || form == Form::adjoint;
  return {native(transposes(form) ? a.transposed() : a), is_complex<T> && conjugates};
}

/// c = beta·c, as a product with no terms.
template <class T>
void scale_matrices(Stream& stream, std::complex<double> beta, MatrixView<T> c) {
  if (beta == 1.0) return;
  stream.run(Multiply<T>{plain(c.columns(0, 0)), plain(c.block(0, 0, 0, c.cols)), c, 1, beta});
}

}  // namespace

template <Scalar T>
Event gemm(const Queue& queue, std::type_identity_t<T> alpha, MatrixInput<T> a, MatrixInput<T> b,
           std::type_identity_t<T> beta, MatrixView<T> c, const GemmOptions& options) {
  const auto job = cpu::in_ieee_mode(
      [&] { return Multiply<Native<T>>{operand(a, options.a), operand(b, options.b), native(c), alpha, beta}; });
  const Index depth = job.a.view.cols;
  const Index cols = job.b.view.cols;
  Arguments arguments("gemm", queue);
  arguments.reads("a", a);
  expect_shape("gemm", "b", raw(b), transposes(options.b) ? cols : depth, transposes(options.b) ? depth : cols,
               a.count);
  expect_shape("gemm", "c", raw(c), job.a.view.rows, cols, a.count);
  arguments.reads("b", b);
  arguments.writes("c", c);

  return queue.state().submit(options.after, 0, [=, &stream = queue.state().stream()](std::byte*) {
    if (job.c.empty()) return;
    if (depth == 0 || job.alpha == 0.0) return scale_matrices(stream, job.beta, job.c);
    stream.run(job);
  });
}

template <Scalar T>
Event trsm(const Queue& queue, Triangle triangle, std::type_identity_t<T> alpha, MatrixInput<T> a, MatrixView<T> b,
           const TrsmOptions& options) {
  if (triangle == Triangle::both) reject("trsm", "the lower or the upper triangle", "both");
  const bool right = options.side == Side::right;
  expect_square("trsm", "a", raw(a));
  expect_shape("trsm", "b", raw(b), right ? b.rows : a.rows, right ? a.rows : b.cols, a.count);
  Arguments arguments("trsm", queue);
  arguments.reads("a", a);
  arguments.writes("b", b);

  // x·a = b is aᵀ·xᵀ = bᵀ, and each transposition exchanges the triangles.
  const Operand<Native<T>> factor = operand(right ? a.transposed() : a, options.form);
  const MatrixView<Native<T>> x = native(right ? b.transposed() : b);
  const bool lower = (triangle == Triangle::lower) == (right == transposes(options.form));
  const bool unit_diagonal = options.unit_diagonal;
  return queue.state().submit(options.after, 0, [=, &stream = queue.state().stream()](std::byte*) {
    if (x.empty()) return;
    scale_matrices(stream, alpha, x);
    if (alpha != T{}) solve_triangular(stream, lower ? Triangle::lower : Triangle::upper, factor, unit_diagonal, x);
  });
}

#define VERLA_INSTANTIATE(T)                                                                                     \
  template Event gemm<T>(const Queue&, T, MatrixInput<T>, MatrixInput<T>, T, MatrixView<T>, const GemmOptions&); \
  template Event trsm<T>(const Queue&, Triangle, T, MatrixInput<T>, MatrixView<T>, const TrsmOptions&);
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla
