// Reduces a band to tridiagonal form in one kernel, in which each sweep follows two steps behind the one before.
//
// This is for a band too long for resident_chase.cpp. Groups draw their sweeps in order from a counter. So the sweep
// that one waits for belongs to a group that is running, however few of them the GPU has room for.
#include "backends/gpu/work_group.hpp"
#include "numerics/reflector.hpp"
#include "tridiagonal/gpu/resident_chase.hpp"

namespace verla::detail::gpu {
namespace {

constexpr int share = 8;
constexpr int chasing_warps = band_width / share;
static_assert(band_width == warp_size);

template <class T>
struct ChaseMemory {
  T bulge_products[chasing_warps][warp_size];
  T diagonal_products[chasing_warps][warp_size];
  T first_column[warp_size];
  std::uint32_t sweep;
};

/// A warp's part in one sweep. A lane owns a row, and the warp eight columns, of the bulge and the diagonal square.
/// A barrier must follow each of the three phases of a step.
template <class T>
class Sweep {
 public:
  using R = Real<T>;

  VERLA_DEVICE Sweep(const Group& group, ChaseMemory<T>& memory, const ChaseBulges<T>& job, Index b, Index sweep)
      : group_(group),
        memory_(memory),
        job_(job),
        b_(b),
        sweep_(sweep),
        i_(lane_of(group)),
        left_(warp_of(group) * share) {}

  /// The first step's bulge is just the column that the sweep reduces.
  VERLA_DEVICE void load(int step) {
    const MatrixView<T> bulge = bulge_of(step);
    const MatrixView<T> diagonal = diagonal_of(step);
    VERLA_UNROLL
    for (int k = 0; k < share; ++k) {
      const int j = left_ + k;
      bulge_[k] = step > 0 || j == 0 ? bulge(i_, j) : T{};
      const T entry = diagonal(greater(i_, j), lesser(i_, j));
      diagonal_[k] = i_ == j ? make_scalar<T>(real_part(entry)) : conjugate_if(i_ < j, entry);
    }
    memory_.bulge_products[warp_of(group_)][i_] = times_reflector(bulge_);
    if (left_ == 0) memory_.first_column[i_] = bulge_[0];
  }

  VERLA_DEVICE void reflect(int step) {
    const T u = tau_ * total(memory_.bulge_products);
    const T x = memory_.first_column[i_] - u;
    const Reflector<T> reflector =
        make_reflector(group_.shuffle(x, 0), warp_sum(group_, i_ > 0 ? squared_modulus(x) : R{0}));
    tau_ = reflector.tau;
    beta_ = reflector.beta;
    v_ = i_ == 0 ? make_scalar<T>(1) : reflector.tail_factor * x;
    VERLA_UNROLL
    for (int k = 0; k < share; ++k) {
      bulge_[k] = add_product(bulge_[k], -u, conjugate(vs_[k]));
      vs_[k] = group_.shuffle(v_, left_ + k);
    }
    memory_.diagonal_products[warp_of(group_)][i_] = times_reflector(diagonal_);
    if (left_ != share) return;
    if (T* const stored = job_.reflectors.find(b_, sweep_, step)) stored[i_] = i_ == 0 ? tau_ : v_;
  }

  VERLA_DEVICE void store(int step) {
    T terms[share];
    VERLA_UNROLL
    for (int k = 0; k < share; ++k) terms[k] = conjugate(v_) * bulge_[k];
    const T projection = conjugate(tau_) * warp_sums(group_, terms);
    const T y = tau_ * total(memory_.diagonal_products);
    const T w = y - warp_sum(group_, real_part(conjugate(tau_ * v_) * y)) / 2 * v_;

    const MatrixView<T> bulge = bulge_of(step);
    const MatrixView<T> diagonal = diagonal_of(step);
    VERLA_UNROLL
    for (int k = 0; k < share; ++k) {
      const int j = left_ + k;
      const T turned = add_product(bulge_[k], -v_, group_.shuffle(projection, 4 * k));
      if (step > 0) bulge(i_, j) = j > 0 ? turned : make_scalar<T>(i_ == 0 ? beta_ : 0);
      const T entry =
          add_product(add_product(diagonal_[k], -w, conjugate(vs_[k])), -v_, conjugate(group_.shuffle(w, j)));
      if (i_ >= j) diagonal(i_, j) = entry;
    }
    if (step > 0 || group_.thread() > 0) return;
    job_.tridiagonal.diagonal.member(b_)[sweep_] = real_part(job_.band.square(b_, sweep_, sweep_)(0, 0));
    job_.tridiagonal.off_diagonal.member(b_)[sweep_] = beta_;
  }

 private:
  [[nodiscard]] VERLA_DEVICE MatrixView<T> bulge_of(int step) const {
    const Index top = ChaseReflectors<T>::first_row(sweep_, step);
    return job_.band.square(b_, top, step == 0 ? sweep_ : top - band_width);
  }

  [[nodiscard]] VERLA_DEVICE MatrixView<T> diagonal_of(int step) const {
    const Index top = ChaseReflectors<T>::first_row(sweep_, step);
    return job_.band.square(b_, top, top);
  }

  [[nodiscard]] VERLA_DEVICE T times_reflector(const T (&row)[share]) const {
    T sums[2] = {};
    VERLA_UNROLL
    for (int k = 0; k < share; ++k) sums[k % 2] = add_product(sums[k % 2], row[k], vs_[k]);
    return sums[0] + sums[1];
  }

  [[nodiscard]] VERLA_DEVICE T total(const T (&parts)[chasing_warps][warp_size]) const {
    return (parts[0][i_] + parts[1][i_]) + (parts[2][i_] + parts[3][i_]);
  }

  Group group_;
  ChaseMemory<T>& memory_;
  const ChaseBulges<T>& job_;
  Index b_;
  Index sweep_;
  int i_;
  int left_;
  T bulge_[share] = {};
  T diagonal_[share] = {};
  T vs_[share] = {};  // the latest reflector's entries for this warp's columns,
  T v_{};             // and for this lane's row
  T tau_{};
  R beta_ = 0;
};

/// A fifth warp publishes each step, so that the others need not wait until their stores have arrived.
template <class T>
struct ChaseKernel {
  static constexpr int threads = (chasing_warps + 1) * warp_size;
  static constexpr int resident_groups = 2;
  static constexpr std::uint32_t finished = ~std::uint32_t{0};
  using Shared = ChaseMemory<T>;

  ChaseBulges<T> job;

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const Index n = job.reflectors.n;
    const Index b = group.index() % job.progress.count;
    std::uint32_t* const progress = job.progress.member(b).data;
    const bool chases = warp_of(group) < chasing_warps;
    for (;;) {
      if (group.thread() == 0) shared.sweep = take_ticket(progress + n);
      group.sync();
      const Index s = shared.sweep;
      if (s >= n) return;
      Sweep<T> sweep(group, shared, job, b, s);
      const int steps = greater(1, static_cast<int>(ChaseReflectors<T>::steps(n, s)));
      for (int step = 0; step < steps; ++step) {
        if (chases && s > 0) await(progress + s - 1, step + 2);
        if (chases) sweep.load(step);
        group.sync();
        if (chases) sweep.reflect(step);
        group.sync();
        if (chases) sweep.store(step);
        group.sync();
        if (group.thread() == threads - 1) publish(progress + s, step + 1 < steps ? step + 1 : finished);
      }
    }
  }
};

template <class T>
void chase_bulges(Stream& stream, const ChaseBulges<T>& job) {
  if (chase_in_registers(stream, job)) return;
  const Index sweeps_at_once = ChaseReflectors<T>::steps(job.reflectors.n, 0) / 2 + 1;
  launch(stream, sweeps_at_once * job.progress.count, ChaseKernel<T>{job});
}

}  // namespace

void provide_bulge_chase(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(chase_bulges<T>); });
}

}  // namespace verla::detail::gpu
