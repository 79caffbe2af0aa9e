// Reduces a band to bidiagonal form.
#include <array>
#include <utility>

#include "backends/cpu/processor.hpp"
#include "blas/cpu/simd.hpp"
#include "numerics/reflector.hpp"
#include "svd/bidiagonal.hpp"
#include "tridiagonal/cpu/sweep_pipeline.hpp"

namespace verla::detail::cpu {
namespace {

constexpr Index bidiagonal_sweeps_together = 8;

template <class T>
class SquareReflector {
 public:
  using Vector = std::array<T, band_width>;

  /// Makes the one that clears x, clears it, writes it to `stored`, and returns β.
  Real<T> clear(VectorView<T> x, T* stored) {
    Real<T> squares = 0;
    for (Index i = 1; i < band_width; ++i) squares += squared_modulus(x[i]);
    const Reflector<T> made = make_reflector(x[0], squares);
    for (Index i = 1; i < band_width; ++i) stored[i] = v_[i] = made.tail_factor * std::exchange(x[i], T{});
    v_[0] = make_scalar<T>(1);
    stored[0] = tau_ = made.tau;
    x[0] = make_scalar<T>(made.beta);
    return made.beta;
  }

  /// a = Hᴴ·a
  void apply_left(const BlasKernels<T>& kernels, const MatrixView<T>& a) const {
    Vector products;
    kernels.adjoint_product({a.data, a.rows, a.cols, a.col_stride}, v_.data(), products.data());
    for (Index j = 0; j < a.cols; ++j) products[j] = conjugate(tau_ * products[j]);
    subtract(kernels, v_, products, a);
  }

  /// aᵀ = Hᴴ·aᵀ
  void apply_right(const BlasKernels<T>& kernels, const MatrixView<T>& a) const {
    Vector weights;
    alignas(64) Vector products{};
    for (Index j = 0; j < band_width; ++j) weights[j] = conjugate(tau_ * v_[j]);
    kernels.add_product({a.data, a.rows, a.cols, a.col_stride}, weights.data(), products.data());
    subtract(kernels, products, v_, a);
  }

 private:
  static void subtract(const BlasKernels<T>& kernels, const Vector& column, const Vector& row, const MatrixView<T>& a) {
    kernels.combine_columns({column.data(), a.rows, 1, band_width}, {row.data(), 1, a.cols, 1},
                            {a.data, a.rows, a.cols, a.col_stride}, Update::subtract);
  }

  alignas(64) Vector v_;
  T tau_;
};

/// `left` goes on from one step of a sweep to the next.
template <class T>
void take_bidiagonal_step(const BlasKernels<T>& kernels, const ChaseToBidiagonal<T>& job, Index b, Index sweep,
                          Index step, SquareReflector<T>& left) {
  const Index top = ChaseReflectors<T>::first_row(sweep, step);
  const MatrixView<T> upper = job.band.square(b, step == 0 ? sweep : top - band_width, top);
  const MatrixView<T> diagonal = job.band.square(b, top, top);
  SquareReflector<T> right;
  if (step > 0) left.apply_left(kernels, upper);
  const Real<T> above = right.clear(upper.transposed().column(0), job.right.find(b, sweep, step));
  if (step > 0) right.apply_right(kernels, upper.block(1, 0, band_width - 1, band_width));
  right.apply_right(kernels, diagonal);
  const Real<T> next = left.clear(diagonal.column(0), job.left.find(b, sweep, step));
  left.apply_left(kernels, diagonal.columns(1, band_width - 1));
  if (step > 0) return;
  job.bidiagonal.above.member(b)[sweep] = above;
  job.bidiagonal.diagonal.member(b)[sweep + 1] = next;
}

template <class T>
void chase_to_bidiagonal(const Processor& cpu, const ChaseToBidiagonal<T>& job) {
  constexpr double cycles_per_bidiagonal_step = 4000;
  const Index n = job.left.n;
  const Index steps = ChaseReflectors<T>::steps(n, 0);
  const double cycles = cost(n, steps, cycles_per_bidiagonal_step) / 2;
  cpu.threads.for_each_problem(job.progress.count, cycles, [&](Index b) {
    job.bidiagonal.diagonal.member(b)[0] = real_part(job.band.square(b, 0, 0)(0, 0));
    const SweepPipeline<T, SquareReflector<T>, bidiagonal_sweeps_together> pipeline{n, n - 1, job.progress.member(b)};
    pipeline.run(cpu, cycles, [&](SquareReflector<T>& left, Index sweep, Index step) {
      take_bidiagonal_step(cpu.kernels<BlasKernels<T>>(), job, b, sweep, step, left);
    });
  });
}

}  // namespace

void provide_bidiagonal_chase(Stream& stream) {
  for_each_scalar([&]<class T>() { provide<ChaseToBidiagonal<T>, chase_to_bidiagonal<T>>(stream); });
}

}  // namespace verla::detail::cpu
