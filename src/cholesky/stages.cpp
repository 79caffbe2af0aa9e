#include "cholesky/stages.hpp"

#include "blas/hermitian_products.hpp"
#include "blas/triangular_solve.hpp"
#include "cholesky/panel.hpp"
#include "cholesky/small_factor.hpp"

namespace verla::detail {
namespace {

/// `panel` is as for FactorLeaf, but of any width, and with all the rows below its square.
template <class T>
void factor_by_halves(Stream& stream, Index leaf_order, const FactorLeaf<T>& panel) {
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
  factor_by_halves<T>(stream, leaf_order, {a.columns(0, half), first, breakdowns});
  stream.run(HermitianUpdate<T>{a21, a21, a22, -1});
  factor_by_halves<T>(stream, leaf_order, {a22, first + half, breakdowns});
}

template <class T>
class PanelCholesky {
 public:
  PanelCholesky(Stream& stream, const Tuning& tuning, MatrixView<T> a, const CholeskyWork& work)
      : stream_(stream),
        sizes_(tuning.of<CholeskyTuning>().gpu_panels(std::is_same_v<T, double>)),
        a_(a),
        work_(work) {}

  void run(const Meanwhile& meanwhile) const {
    const Index n = a_.rows;
    for (Index first = 0, next = 0; next < n; first = next, next = end_of(next)) {
      const Index end = end_of(next);
      stream_.side_by_side(
          [&] {
            update(first, next, next, end);
            factor(next, end);
          },
          [&] {
            next == 0 ? meanwhile.early() : update(first, next, end, n);
            if (end == n) meanwhile.late();
          });
    }
  }

 private:
  [[nodiscard]] Index end_of(Index left) const {
    return a_.rows - left <= sizes_.last ? a_.rows : lesser(a_.rows, left + sizes_.width);
  }

  [[nodiscard]] MatrixView<T> columns(Index left, Index right) const {
    return a_.block(left, left, a_.rows - left, right - left);
  }

  /// Takes the columns first..end − 1 of L out of the columns left..right − 1.
  void update(Index first, Index end, Index left, Index right) const {
    const MatrixView<T> l = a_.block(left, first, a_.rows - left, end - first);
    stream_.run(HermitianUpdate<T>{l, l, columns(left, right), -1});
  }

  void factor(Index left, Index right) const {
    if (right < a_.rows && right - left > sizes_.kernel_width) {
      const Index middle = (left + right) / 2;
      factor(left, middle);
      update(left, middle, middle, right);
      return factor(middle, right);
    }
    stream_.run(FactorCholeskyPanel<T>{columns(left, right), left, work_.breakdowns, work_.progress,
                                       work_.tickets + left / sizes_.kernel_width});
  }

  Stream& stream_;
  CholeskyPanels sizes_;
  MatrixView<T> a_;
  const CholeskyWork& work_;
};

}  // namespace

CholeskyWork::CholeskyWork(Scratch& scratch, const Tuning& tuning, Index n, Index count)
    : breakdowns(scratch.array<Index>(count)),
      progress(scratch.vectors<std::uint32_t>(n / cholesky_band_rows * cholesky_progress_stride + 1, count)),
      tickets(scratch.array<std::uint32_t>(divide_up(n, tuning.of<CholeskyTuning>().tensor_panels.kernel_width))),
      end(scratch.array<std::byte>(0)) {}

template <class T>
void factor_cholesky(Stream& stream, const Tuning& tuning, MatrixView<T> a, const CholeskyWork& work,
                     const Meanwhile& meanwhile) {
  stream.zero_bytes(work.breakdowns, work.end - reinterpret_cast<std::byte*>(work.breakdowns));
  if (tuning.gpu && !a.empty()) return PanelCholesky<T>(stream, tuning, a, work).run(meanwhile);
  meanwhile.early();
  meanwhile.late();
  if (a.empty()) return;
  factor_by_halves<T>(stream, tuning.of<CholeskyTuning>().leaf_order, {a, 0, work.breakdowns});
}

template <class T>
void solve_cholesky(Stream& stream, MatrixView<const T> l, MatrixView<T> b) {
  solve_triangular(stream, Triangle::lower, plain(l), false, b);
  solve_triangular(stream, Triangle::upper, adjoint(l), false, b);
}

#define VERLA_INSTANTIATE(T)                                                                                   \
  template void factor_cholesky(Stream&, const Tuning&, MatrixView<T>, const CholeskyWork&, const Meanwhile&); \
  template void solve_cholesky(Stream&, MatrixView<const T>, MatrixView<T>);
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
