// Reduces a band to tridiagonal form. A thread takes several sweeps down the band together, each two steps behind the
// one before, so that they find it in the cache. The next thread follows the last of them.
#include <algorithm>
#include <array>
#include <atomic>

#include "backend/band_jobs.hpp"
#include "cpu/jobs.hpp"
#include "numerics/reflector.hpp"

namespace verla::detail::cpu {
namespace {

constexpr Index sweeps_together = 8;
constexpr double cycles_per_step = 2500;

template <class T>
class Sweep {
 public:
  void take_step(const ScalarKernels<T>& kernels, const ChaseBulges<T>& job, Index b, Index sweep, Index step) {
    const Index top = ChaseReflectors<T>::first_row(sweep, step);
    if (step == 0) {
      const T* const column = job.band.square(b, sweep, sweep).data;
      std::copy_n(column + 1, band_width, v());
      job.tridiagonal.diagonal.member(b)[sweep] = real_part(column[0]);
      job.tridiagonal.off_diagonal.member(b)[sweep] = reflect(kernels);
    } else {
      chase(kernels, job.band.square(b, top, top - band_width));
    }
    turn(kernels, job.band.square(b, top, top));
    if (T* const stored = job.reflectors.find(b, sweep, step)) {
      std::copy_n(v(), band_width, stored);
      stored[0] = tau_;
    }
  }

 private:
  T* v() { return pair_.data(); }
  T* w() { return pair_.data() + band_width; }

  static Columns<const T> whole(const MatrixView<T>& a) { return {a.data, a.rows, a.cols, a.col_stride}; }

  static T dot(const ScalarKernels<T>& kernels, const T* x, const T* y, Index size) {
    T sum;
    kernels.adjoint_product({x, size, 1, 0}, y, &sum);
    return sum;
  }

  /// Turns the column in v into its reflector, and returns β.
  Real<T> reflect(const ScalarKernels<T>& kernels) {
    const Reflector<T> reflector = make_reflector(v()[0], real_part(dot(kernels, v() + 1, v() + 1, band_width - 1)));
    for (int i = 0; i < band_width; ++i) v()[i] = reflector.tail_factor * v()[i];
    v()[0] = make_scalar<T>(1);
    tau_ = reflector.tau;
    return reflector.beta;
  }

  /// a −= [v w]·factors, from entry (first, first) on and for `cols` columns.
  void subtract(const ScalarKernels<T>& kernels, const MatrixView<T>& a, Index first, Index cols) {
    const Index rows = band_width - first;
    kernels.combine_columns({v() + first, rows, 2, band_width}, {&factors_[2 * first], 2, cols, 2},
                            {&a(first, first), rows, cols, a.col_stride}, Update::subtract);
  }

  void scale_w() {
    for (int i = 0; i < band_width; ++i) w()[i] = tau_ * w()[i];
  }

  /// Applies the last reflector from the right and the next from the left, in one pass.
  void chase(const ScalarKernels<T>& kernels, const MatrixView<T>& bulge) {
    std::fill_n(w(), band_width, T{});
    kernels.add_product(whole(bulge), v(), w());
    scale_w();
    for (Index i = 0; i < band_width; ++i) factors_[2 * i + 1] = conjugate(v()[i]);
    for (int i = 0; i < band_width; ++i) v()[i] = bulge.data[i] - w()[i];
    const Real<T> beta = reflect(kernels);

    std::array<T, band_width> projections;
    kernels.adjoint_product(whole(bulge), v(), projections.data());
    const T overlap = dot(kernels, v(), w(), band_width);
    for (Index j = 0; j < band_width; ++j)
      factors_[2 * j] = conjugate(tau_) * (conjugate(projections[j]) - overlap * factors_[2 * j + 1]);
    subtract(kernels, bulge, 0, band_width);
    std::fill_n(bulge.data, band_width, T{});
    bulge.data[0] = make_scalar<T>(beta);
  }

  void turn(const ScalarKernels<T>& kernels, const MatrixView<T>& diagonal) {
    std::fill_n(w(), band_width, T{});
    kernels.add_hermitian_product(whole(diagonal), 0, band_width, v(), w());
    scale_w();
    const Real<T> correction = real_part(conjugate(tau_) * dot(kernels, v(), w(), band_width)) / 2;
    for (Index i = 0; i < band_width; ++i) {
      w()[i] -= correction * v()[i];
      factors_[2 * i] = conjugate(w()[i]);
      factors_[2 * i + 1] = conjugate(v()[i]);
    }
    for (Index first = 0; first < band_width; first += Band<T>::slack)
      subtract(kernels, diagonal, first, Band<T>::slack);
  }

  alignas(64) std::array<T, Index{2} * band_width> pair_;
  std::array<T, Index{2} * band_width> factors_;
  T tau_;
};

template <class T>
void chase_together(const ScalarKernels<T>& kernels, const ChaseBulges<T>& job, Index b, Index piece) {
  const Index n = job.reflectors.n;
  const Index first = piece * sweeps_together;
  const Index count = lesser(sweeps_together, n - first);
  const auto steps = [&](Index k) { return greater(Index{1}, ChaseReflectors<T>::steps(n, first + k)); };
  const auto progress = [&](Index of) { return std::atomic_ref(job.progress.member(b)[of]); };
  std::array<Sweep<T>, sweeps_together> sweeps;
  for (Index lead = 0; lead - 2 * (count - 1) < steps(count - 1); ++lead) {
    while (piece > 0 && !spin_until([&] { return progress(piece - 1).load(std::memory_order_acquire) >= lead + 2; })) {
    }
    for (Index k = 0; k < count && 2 * k <= lead; ++k) {
      if (lead - 2 * k < steps(k)) sweeps[k].take_step(kernels, job, b, first + k, lead - 2 * k);
    }
    const Index done = greater(Index{0}, lead + 1 - 2 * (count - 1));
    progress(piece).store(static_cast<std::uint32_t>(done), std::memory_order_release);
  }
  progress(piece).store(~std::uint32_t{0}, std::memory_order_release);
}

/// Pieces are taken singly and in order, so the one that a thread waits for has been started.
template <class T>
void chase_bulges(const Processor& cpu, const ChaseBulges<T>& job) {
  const Index n = job.reflectors.n;
  const Index steps = ChaseReflectors<T>::steps(n, 0);
  const double cycles = cost(n, steps, cycles_per_step) / 2;
  cpu.threads.for_each_problem(job.progress.count, cycles, [&](Index b) {
    const Index threads = lesser<Index>(cpu.threads.worthwhile(cycles), 1 + steps / (2 * sweeps_together));
    std::atomic<Index> next = 0;
    run_in_parallel(static_cast<int>(threads), [&](int /*thread*/, int /*threads*/) {
      for (Index piece = next++; piece * sweeps_together < n; piece = next++)
        chase_together(cpu.kernels<T>(), job, b, piece);
    });
  });
}

}  // namespace

void provide_bulge_chase(Stream& stream) {
  for_each_scalar([&]<class T>() { provide<ChaseBulges<T>, chase_bulges<T>>(stream); });
}

}  // namespace verla::detail::cpu
