// Reduces a band to bidiagonal form in one kernel, in which each sweep follows two steps behind the one before. Groups
// draw their sweeps from a counter, as in tridiagonal/gpu/bulge_chase.cpp.
#include "backends/gpu/work_group.hpp"
#include "numerics/reflector.hpp"
#include "svd/bidiagonal.hpp"

namespace verla::detail::gpu {
namespace {

constexpr int square_share = 8;
constexpr int square_warps = band_width / square_share;

template <class T>
struct BidiagonalChaseMemory {
  T upper_products[square_warps][warp_size];
  T diagonal_products[square_warps][warp_size];
  T first_row[warp_size];
  T first_column[warp_size];
  std::uint32_t sweep;
};

/// A reflector with an entry in each lane.
template <class T>
struct LaneReflector {
  T v{};
  T tau{};
  Real<T> beta = 0;

  VERLA_DEVICE static LaneReflector of(const Group& group, T x) {
    const bool is_head = lane_of(group) == 0;
    const Reflector<T> made =
        make_reflector(group.shuffle(x, 0), warp_sum(group, is_head ? Real<T>{0} : squared_modulus(x)));
    return {is_head ? make_scalar<T>(1) : made.tail_factor * x, made.tau, made.beta};
  }

  /// columns = Hᴴ·columns
  VERLA_DEVICE void apply(const Group& group, T (&columns)[square_share]) const {
    T terms[square_share];
    VERLA_UNROLL
    for (int k = 0; k < square_share; ++k) terms[k] = conjugate(v) * columns[k];
    const T projection = conjugate(tau) * warp_sums(group, terms);
    VERLA_UNROLL
    for (int k = 0; k < square_share; ++k) columns[k] = add_product(columns[k], -v, group.shuffle(projection, 4 * k));
  }
};

/// A warp's part in one sweep. A lane owns a row, and the warp eight columns, of both squares. A barrier must follow
/// each of the three phases of a step.
template <class T>
class BidiagonalSweep {
 public:
  VERLA_DEVICE BidiagonalSweep(const Group& group, BidiagonalChaseMemory<T>& memory, const ChaseToBidiagonal<T>& job,
                               Index b, Index sweep)
      : group_(group),
        memory_(memory),
        job_(job),
        b_(b),
        sweep_(sweep),
        i_(lane_of(group)),
        first_(warp_of(group) * square_share) {}

  VERLA_DEVICE void load(int step) {
    const MatrixView<T> upper = upper_of(step);
    const MatrixView<T> diagonal = diagonal_of(step);
    VERLA_UNROLL
    for (int k = 0; k < square_share; ++k) {
      upper_[k] = step > 0 || i_ == 0 ? upper(i_, first_ + k) : T{};
      diagonal_[k] = diagonal(i_, first_ + k);
    }
    if (step > 0) left_.apply(group_, upper_);
    VERLA_UNROLL
    for (int k = 0; k < square_share; ++k) {
      if (i_ == 0) memory_.first_row[first_ + k] = upper_[k];
    }
    if (first_ == 0) memory_.first_column[i_] = diagonal_[0];
  }

  /// From the right, a square S becomes S − conj(τ)·(S·conj(v))·vᵀ.
  VERLA_DEVICE void clear_row(int step) {
    right_ = LaneReflector<T>::of(group_, memory_.first_row[i_]);
    T upper_sum{};
    T diagonal_sum{};
    VERLA_UNROLL
    for (int k = 0; k < square_share; ++k) {
      vs_[k] = group_.shuffle(right_.v, first_ + k);
      upper_sum = add_product(upper_sum, upper_[k], conjugate(vs_[k]));
      diagonal_sum = add_product(diagonal_sum, diagonal_[k], conjugate(vs_[k]));
    }
    memory_.upper_products[warp_of(group_)][i_] = upper_sum;
    memory_.diagonal_products[warp_of(group_)][i_] = diagonal_sum;
    if (warp_of(group_) == 1) job_.right.find(b_, sweep_, step)[i_] = i_ == 0 ? right_.tau : right_.v;
  }

  VERLA_DEVICE void clear_column(int step) {
    const T upper_change = -(conjugate(right_.tau) * total(memory_.upper_products));
    const T diagonal_change = -(conjugate(right_.tau) * total(memory_.diagonal_products));
    const MatrixView<T> upper = upper_of(step);
    const MatrixView<T> diagonal = diagonal_of(step);
    VERLA_UNROLL
    for (int k = 0; k < square_share; ++k) {
      const int j = first_ + k;
      const T entry = add_product(upper_[k], upper_change, vs_[k]);
      if (step > 0) upper(i_, j) = i_ > 0 ? entry : make_scalar<T>(j == 0 ? right_.beta : 0);
      diagonal_[k] = add_product(diagonal_[k], diagonal_change, vs_[k]);
    }
    left_ = LaneReflector<T>::of(group_, memory_.first_column[i_] + diagonal_change);
    left_.apply(group_, diagonal_);
    VERLA_UNROLL
    for (int k = 0; k < square_share; ++k)
      diagonal(i_, first_ + k) = first_ + k > 0 ? diagonal_[k] : make_scalar<T>(i_ == 0 ? left_.beta : 0);
    if (warp_of(group_) == 2) job_.left.find(b_, sweep_, step)[i_] = i_ == 0 ? left_.tau : left_.v;
    if (step > 0 || group_.thread() > 0) return;
    job_.bidiagonal.above.member(b_)[sweep_] = right_.beta;
    job_.bidiagonal.diagonal.member(b_)[sweep_ + 1] = left_.beta;
  }

 private:
  [[nodiscard]] VERLA_DEVICE MatrixView<T> upper_of(int step) const {
    const Index top = ChaseReflectors<T>::first_row(sweep_, step);
    return job_.band.square(b_, step == 0 ? sweep_ : top - band_width, top);
  }

  [[nodiscard]] VERLA_DEVICE MatrixView<T> diagonal_of(int step) const {
    const Index top = ChaseReflectors<T>::first_row(sweep_, step);
    return job_.band.square(b_, top, top);
  }

  [[nodiscard]] VERLA_DEVICE T total(const T (&parts)[square_warps][warp_size]) const {
    return (parts[0][i_] + parts[1][i_]) + (parts[2][i_] + parts[3][i_]);
  }

  Group group_;
  BidiagonalChaseMemory<T>& memory_;
  const ChaseToBidiagonal<T>& job_;
  Index b_;
  Index sweep_;
  int i_;
  int first_;
  T upper_[square_share] = {};
  T diagonal_[square_share] = {};
  T vs_[square_share] = {};  // the entries of right_ for this warp's columns
  LaneReflector<T> left_;
  LaneReflector<T> right_;
};

/// A fifth warp publishes each step, so that the others need not wait until their stores have arrived. A group that is
/// `alone` on its matrix needs only its barriers.
template <class T>
struct BidiagonalChaseKernel {
  static constexpr int threads = (square_warps + 1) * warp_size;
  static constexpr int resident_groups = sizeof(T) <= 8 ? 4 : 2;
  static constexpr std::uint32_t finished = ~std::uint32_t{0};
  using Shared = BidiagonalChaseMemory<T>;

  ChaseToBidiagonal<T> job;
  bool alone;

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const Index n = job.left.n;
    const Index b = group.index() % job.progress.count;
    std::uint32_t* const progress = job.progress.member(b).data;
    const bool chases = warp_of(group) < square_warps;
    for (Index s = 0;; ++s) {
      if (!alone) {
        if (group.thread() == 0) shared.sweep = take_ticket(progress + n);
        group.sync();
        s = shared.sweep;
      }
      if (s == 0 && group.thread() == 0)
        job.bidiagonal.diagonal.member(b)[0] = real_part(job.band.square(b, 0, 0)(0, 0));
      if (s + 1 >= n) return;
      BidiagonalSweep<T> sweep(group, shared, job, b, s);
      const auto steps = static_cast<int>(ChaseReflectors<T>::steps(n, s));
      for (int step = 0; step < steps; ++step) {
        if (chases && s > 0 && !alone) await(progress + s - 1, step + 2);
        if (chases) sweep.load(step);
        group.sync();
        if (chases) sweep.clear_row(step);
        group.sync();
        if (chases) sweep.clear_column(step);
        group.sync();
        if (group.thread() == threads - 1 && !alone) publish(progress + s, step + 1 < steps ? step + 1 : finished);
      }
    }
  }
};

template <class T>
void chase_to_bidiagonal(Stream& stream, const ChaseToBidiagonal<T>& job) {
  using Kernel = BidiagonalChaseKernel<T>;
  const Index room = stream.tuning.groups_wait ? 2 * stream.tuning.busy_threads / Kernel::threads : 0;
  const Index sweeps_at_once =
      greater(Index{1}, lesser(divide_up(ChaseReflectors<T>::steps(job.left.n, 0), 2), room / job.progress.count));
  launch(stream, sweeps_at_once * job.progress.count, Kernel{job, sweeps_at_once == 1});
}

}  // namespace

void provide_bidiagonal_chase(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(chase_to_bidiagonal<T>); });
}

}  // namespace verla::detail::gpu
