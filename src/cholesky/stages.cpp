#include "cholesky/stages.hpp"

#include "blas/hermitian_products.hpp"
#include "blas/triangular_solve.hpp"
#include "cholesky/small_factor.hpp"

namespace verla::detail {
namespace {

/// `panel` is as for FactorLeaf, but of any width, and with all the rows below its square.
template <class T>
void factor_by_halves(Stream& stream, const Tuning& tuning, Index leaf_order, const FactorLeaf<T>& panel) {
  const auto& [a, first, breakdowns] = panel;
  const Index half = a.cols <= leaf_order ? a.cols : divide_up(a.cols, 2 * leaf_order) * leaf_order;
  const auto a11 = a.block(0, 0, half, half);
  const auto a21 = a.block(half, 0, a.rows - half, half);
  if (half == a.cols) {
    stream.run(FactorLeaf<T>{a11, first, breakdowns});
    // conj(L₁₁)·L₂₁ᵀ = A₂₁ᵀ
    return solve_triangular<T>(stream, Triangle::lower, {a11, is_complex<T>}, false, a21.transposed());
  }
  const auto a22 = a.block(half, half, a.rows - half, a.cols - half);
  factor_by_halves<T>(stream, tuning, leaf_order, {a.columns(0, half), first, breakdowns});
  HermitianUpdate<T>{a21, a22, -1}.run(stream, tuning);
  factor_by_halves<T>(stream, tuning, leaf_order, {a22, first + half, breakdowns});
}

}  // namespace

template <class T>
void factor_cholesky(Stream& stream, const Tuning& tuning, MatrixView<T> a, Index* breakdowns) {
  stream.zero_bytes(breakdowns, checked_product({a.count, sizeof(Index)}));
  if (!a.empty()) factor_by_halves<T>(stream, tuning, tuning.of<CholeskyTuning>().leaf_order, {a, 0, breakdowns});
}

template <class T>
void solve_cholesky(Stream& stream, MatrixView<const T> l, MatrixView<T> b) {
  solve_triangular(stream, Triangle::lower, plain(l), false, b);
  solve_triangular(stream, Triangle::upper, adjoint(l), false, b);
}

#define VERLA_INSTANTIATE(T)                                                    \
  template void factor_cholesky(Stream&, const Tuning&, MatrixView<T>, Index*); \
  template void solve_cholesky(Stream&, MatrixView<const T>, MatrixView<T>);
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
