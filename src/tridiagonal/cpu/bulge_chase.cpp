// Reduces a band to tridiagonal form.
//
// The squares of a step move down the diagonal by one entry from each sweep to the next. They are held apart from the
// band, with rows and columns numbered modulo its width, so that they stay aligned and only their edges are moved.
#include <algorithm>
#include <array>
#include <utility>

#include "backends/cpu/memory_pool.hpp"
#include "backends/cpu/processor.hpp"
#include "backends/cpu/tiles.hpp"
#include "blas/cpu/simd.hpp"
#include "numerics/reflector.hpp"
#include "tridiagonal/chase_parts.hpp"
#include "tridiagonal/cpu/simd.hpp"
#include "tridiagonal/cpu/sweep_pipeline.hpp"

namespace verla::detail::cpu {
namespace {

constexpr Index sweeps_together = 16;
constexpr double cycles_per_step = 2000;

template <class T>
using BandVector = std::array<T, band_width>;

/// The two squares of one step, column by column. The diagonal one is stored whole.
template <class T>
struct Window {
  std::array<BandVector<T>, band_width> bulge;
  std::array<BandVector<T>, band_width> diagonal;

  /// As a sweep before the first would leave it.
  void load(const Band<T>& band, Index top, Index n) {
    *this = {};
    for (Index j = 0; j < band_width && top < n; ++j) {
      if (top > 0) std::copy_n(&band.square(0, top, top - band_width)(0, j), j + 1, bulge[j].begin());
      for (Index i = j; i < band_width; ++i) {
        diagonal[j][i] = band.square(0, top, top)(i, j);
        diagonal[i][j] = conjugate(diagonal[j][i]);
      }
    }
  }

  /// The first column of the diagonal square becomes the last of the bulge, and the window below gives up its first
  /// row. All of these have the number `edge`.
  void slide_bulge(Index edge, const Window& below) {
    bulge[edge] = diagonal[edge];
    bulge[edge][edge] = below.bulge[edge][edge];
  }
  void slide_diagonal(Index edge, Window& below) {
    for (Index j = 0; j < band_width; ++j) {
      const T entry = std::exchange(below.bulge[j][edge], T{});
      diagonal[j][edge] = entry;
      diagonal[edge][j] = conjugate(entry);
    }
    diagonal[edge][edge] = make_scalar<T>(real_part(below.diagonal[edge][edge]));
  }
};

template <class T>
class Windows {
 public:
  static_assert(sizeof(Window<T>) == ChaseState<T>::step_size * sizeof(T));

  /// The last lies below the matrix, and stays zero.
  explicit Windows(const ChasePart<T>& job) : state_(job.state) {
    for (Index step = 0; step <= state_.last() && !job.band.columns.empty(); ++step)
      (*this)[step].load(job.band, step * band_width, state_.n);
  }

  Window<T>& operator[](Index step) const { return *reinterpret_cast<Window<T>*>(state_.squares(step)); }

 private:
  ChaseState<T> state_;
};

template <class T>
class Sweep {
 public:
  void take_step(const Processor& cpu, const ChasePart<T>& job, Index sweep, Index step, const Windows<T>& windows) {
    Window<T>& window = windows[step];
    T* const stored = job.reflectors.find(0, sweep - job.first, step);
    for (Index i = 0; stored != nullptr && i < band_width; i += line_entries<T>) __builtin_prefetch(stored + i, 1);
    const Index edge = sweep % band_width;
    const Index head = (sweep + 1) % band_width;
    if (!std::exchange(begun_, true) && step > 0) resume(job.reflectors.find(0, sweep - job.first, step - 1), head);
    if (step == 0) job.tridiagonal.diagonal[sweep] = real_part(window.diagonal[edge][edge]);
    window.slide_bulge(edge, windows[step + 1]);
    if (step == 0) {
      v_ = window.bulge[edge];
      job.tridiagonal.off_diagonal[sweep] = reflect(cpu, head);
    } else {
      chase(cpu, window, head);
    }
    window.slide_diagonal(edge, windows[step + 1]);
    cpu.kernels<ReductionKernels<T>>().turn_diagonal(window.diagonal[0].data(), v_.data(), tau_);
    if (stored != nullptr) {
      std::rotate_copy(v_.begin(), v_.begin() + head, v_.end(), stored);
      stored[0] = tau_;
    }
  }

 private:
  void resume(const T* stored, Index head) {
    std::rotate_copy(stored, stored + band_width - head, stored + band_width, v_.begin());
    tau_ = std::exchange(v_[head], make_scalar<T>(1));
  }

  /// Turns the column in v into its reflector, and returns β.
  Real<T> reflect(const Processor& cpu, Index head) {
    const T first = std::exchange(v_[head], T{});
    T squares;
    cpu.kernels<BlasKernels<T>>().adjoint_product({v_.data(), band_width, 1, 0}, v_.data(), &squares);
    const Reflector<T> reflector = make_reflector(first, real_part(squares));
    for (T& entry : v_) entry = reflector.tail_factor * entry;
    v_[head] = make_scalar<T>(1);
    tau_ = reflector.tau;
    return reflector.beta;
  }

  /// Applies the last reflector from the right and the next from the left. Of the column that this clears, only β is
  /// read again.
  void chase(const Processor& cpu, Window<T>& window, Index head) {
    const BandVector<T> last_v = v_;
    alignas(64) BandVector<T> w;
    cpu.kernels<ReductionKernels<T>>().multiply_square(window.bulge[0].data(), v_.data(), tau_, w.data());
    for (int i = 0; i < band_width; ++i) v_[i] = window.bulge[head][i] - w[i];
    const Real<T> beta = reflect(cpu, head);
    cpu.kernels<ReductionKernels<T>>().turn_bulge(window.bulge[0].data(), w.data(), last_v.data(), v_.data(), tau_);
    window.bulge[head][head] = make_scalar<T>(beta);
  }

  alignas(64) BandVector<T> v_;
  T tau_;
  bool begun_ = false;
};

template <class T>
double chase_cycles(Index n, Index sweeps, Leads leads = {}) {
  return cost(sweeps, lesser(leads.end - leads.first, ChaseReflectors<T>::steps(n, sweeps / 2)), cycles_per_step);
}

template <class T>
void chase_part(const Processor& cpu, const ChasePart<T>& job) {
  const Index n = job.reflectors.chase.n;
  const Index sweeps = lesser(n, job.reflectors.count);
  const Windows<T> windows(job);
  const SweepPipeline<T, Sweep<T>, sweeps_together> pipeline{n, sweeps, job.progress, job.leads};
  pipeline.run(cpu, chase_cycles<T>(n, sweeps, job.leads), [&](Sweep<T>& own, Index sweep, Index step) {
    own.take_step(cpu, job, job.first + sweep, step, windows);
  });
}

template <class T>
void chase_bulges(const Processor& cpu, const ChaseBulges<T>& job) {
  const Index n = job.reflectors.n;
  cpu.threads.for_each_problem(job.progress.count, chase_cycles<T>(n, n), [&](Index b) {
    const AlignedArray<T> state = aligned_array<T>(ChaseState<T>{n}.size());
    const LeadingSweeps<T> all{{n, job.reflectors.packed.member(b)}, n};
    chase_part<T>(cpu, {{job.band.columns.member(b)},
                        0,
                        all,
                        {},
                        job.tridiagonal.member(b),
                        job.progress.member(b),
                        {n, state.get()}});
  });
}

}  // namespace

void provide_bulge_chase(Stream& stream) {
  for_each_scalar([&]<class T>() {
    provide<ChaseBulges<T>, chase_bulges<T>>(stream);
    provide<ChasePart<T>, chase_part<T>>(stream);
  });
}

}  // namespace verla::detail::cpu
