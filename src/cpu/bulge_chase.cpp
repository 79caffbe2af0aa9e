// Reduces a band to tridiagonal form. A thread takes several sweeps down the band together, each a step behind the
// one before, so that they find it in the cache. The next thread follows the last of them.
#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "backend/band_jobs.hpp"
#include "cpu/jobs.hpp"
#include "numerics/reflector.hpp"

namespace verla::detail::cpu {
namespace {

constexpr Index sweeps_together = 16;
constexpr double cycles_per_step = 2000;

template <class T>
class Sweep {
 public:
  void take_step(const ScalarKernels<T>& kernels, const ChaseBulges<T>& job, Index b, Index sweep, Index step) {
    const Index top = ChaseReflectors<T>::first_row(sweep, step);
    if (step == 0) {
      const T* const column = job.band.square(b, sweep, sweep).data;
      std::copy_n(column + 1, band_width, v_.begin());
      job.tridiagonal.diagonal.member(b)[sweep] = real_part(column[0]);
      job.tridiagonal.off_diagonal.member(b)[sweep] = reflect(kernels);
    } else {
      chase(kernels, job.band.square(b, top, top - band_width));
    }
    const MatrixView<T> diagonal = job.band.square(b, top, top);
    kernels.turn_diagonal(diagonal.data, diagonal.col_stride, v_.data(), tau_);
    if (T* const stored = job.reflectors.find(b, sweep, step)) {
      std::ranges::copy(v_, stored);
      stored[0] = tau_;
    }
  }

 private:
  using Column = std::array<T, band_width>;

  /// Turns the column in v into its reflector, and returns β.
  Real<T> reflect(const ScalarKernels<T>& kernels) {
    const T head = std::exchange(v_[0], T{});
    T squares;
    kernels.adjoint_product({v_.data(), band_width, 1, 0}, v_.data(), &squares);
    const Reflector<T> reflector = make_reflector(head, real_part(squares));
    for (T& entry : v_) entry = reflector.tail_factor * entry;
    v_[0] = make_scalar<T>(1);
    tau_ = reflector.tau;
    return reflector.beta;
  }

  /// Applies the last reflector from the right and the next from the left.
  void chase(const ScalarKernels<T>& kernels, const MatrixView<T>& bulge) {
    const Column last_v = v_;
    alignas(64) Column w;
    kernels.multiply_square(bulge.data, bulge.col_stride, v_.data(), tau_, w.data());
    for (int i = 0; i < band_width; ++i) v_[i] = std::exchange(bulge.data[i], T{}) - w[i];
    bulge.data[0] = make_scalar<T>(reflect(kernels));
    kernels.turn_bulge(bulge.data, bulge.col_stride, w.data(), last_v.data(), v_.data(), tau_);
  }

  alignas(64) Column v_;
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
  for (Index lead = 0; lead - (count - 1) < steps(count - 1); ++lead) {
    while (piece > 0 && !spin_until([&] { return progress(piece - 1).load(std::memory_order_acquire) >= lead + 2; })) {
    }
    for (Index k = 0; k < count && k <= lead; ++k) {
      if (lead - k < steps(k)) sweeps[k].take_step(kernels, job, b, first + k, lead - k);
    }
    const Index done = greater(Index{0}, lead + 1 - (count - 1));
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
    const Index threads = lesser<Index>(cpu.threads.worthwhile(cycles), 1 + steps / sweeps_together);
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
