#include "cholesky/stages.hpp"

#include "blas/hermitian_products.hpp"
#include "blas/triangular_solve.hpp"
#include "cholesky/panel.hpp"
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

template <class T>
void factor_by_panels(Stream& stream, const Tuning& tuning, MatrixView<T> a, const CholeskyWork& work) {
  const Index n = a.rows;
  const Index width = tuning.of<CholeskyTuning>().gpu_panel_width(n);
  const auto columns = [&](Index left, Index right) { return a.block(left, left, n - left, lesser(n, right) - left); };
  const auto factor = [&](Index left) {
    stream.run(FactorCholeskyPanel<T>{columns(left, left + width), left, work.breakdowns, work.progress,
                                      work.tickets + left / width});
  };
  factor(0);
  for (Index next = width; next < n; next += width) {
    const auto update = [&](Index left, Index right) {
      if (left < n)
        HermitianUpdate<T>{a.block(left, next - width, n - left, width), columns(left, right), -1}.run(stream, tuning);
    };
    stream.side_by_side(
        [&] {
          update(next, next + width);
          factor(next);
        },
        [&] { update(next + width, n); });
  }
}

}  // namespace

CholeskyWork::CholeskyWork(Scratch& scratch, const Tuning& tuning, Index n, Index count)
    : breakdowns(scratch.array<Index>(count)),
      progress(scratch.vectors<std::uint32_t>(divide_up(n, cholesky_band_rows), count)),
      tickets(scratch.array<std::uint32_t>(divide_up(n, tuning.of<CholeskyTuning>().gpu_panel_width(n)))),
      end(scratch.array<std::byte>(0)) {}

template <class T>
void factor_cholesky(Stream& stream, const Tuning& tuning, MatrixView<T> a, const CholeskyWork& work) {
  stream.zero_bytes(work.breakdowns, work.end - reinterpret_cast<std::byte*>(work.breakdowns));
  if (a.empty()) return;
  if (tuning.gpu) return factor_by_panels(stream, tuning, a, work);
  factor_by_halves<T>(stream, tuning, tuning.of<CholeskyTuning>().leaf_order, {a, 0, work.breakdowns});
}

template <class T>
void solve_cholesky(Stream& stream, MatrixView<const T> l, MatrixView<T> b) {
  solve_triangular(stream, Triangle::lower, plain(l), false, b);
  solve_triangular(stream, Triangle::upper, adjoint(l), false, b);
}

#define VERLA_INSTANTIATE(T)                                                                 \
  template void factor_cholesky(Stream&, const Tuning&, MatrixView<T>, const CholeskyWork&); \
  template void solve_cholesky(Stream&, MatrixView<const T>, MatrixView<T>);
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
