// Chases bulges with the whole band in registers: group k takes step k of every sweep.
//
// From one sweep to the next, a group's two squares move down the diagonal by one. It holds entry (i, j) at (i mod 32,
// j mod 32), so nothing moves: the row that it has finished goes to the group above, and in its place comes one from
// the group below. The reflectors go the other way. Those two messages are all that a sweep waits for.
#include "tridiagonal/gpu/resident_chase.hpp"

#include "backends/gpu/mail.hpp"
#include "numerics/reflector.hpp"

namespace verla::detail::gpu {
namespace {

constexpr int held_columns = 8;
constexpr int holding_warps = band_width / held_columns;
static_assert(band_width == warp_size);

template <class T>
struct StationMemory {
  T bulge_products[holding_warps][warp_size];
  T diagonal_products[holding_warps][warp_size];
  T first_column[warp_size];
};

/// A lane owns a row, and a warp eight columns, of the bulge and of the whole diagonal square.
template <class T>
class Station {
 public:
  using R = Real<T>;

  VERLA_DEVICE Station(const Group& group, StationMemory<T>& memory, const ChaseBulges<T>& job, Index b, int step)
      : group_(group),
        memory_(memory),
        job_(job),
        b_(b),
        step_(step),
        n_(static_cast<int>(job.reflectors.n)),
        mail_(job.mail.member(b).data + step * chase_mail_words<T>),
        i_(lane_of(group)),
        left_(warp_of(group) * held_columns) {}

  /// The first two barriers publish products. The last lets all send before any waits.
  VERLA_DEVICE void run() {
    load();
    const int sweeps = step_ == 0 ? n_ : n_ - 1 - band_width * step_;
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      begin(sweep);
      group_.sync();
      reflect(sweep);
      if (sweep > 0) take_row(sweep);
      memory_.diagonal_products[warp_of(group_)][i_] = times_reflector(diagonal_);
      group_.sync();
      turn_diagonal(sweep);
      group_.sync();
    }
  }

 private:
  /// Each is a box for every lane. Sweeps take turns at two sets.
  enum Post : std::uint8_t { reflector, row, corner };

  [[nodiscard]] VERLA_DEVICE Mailbox<T> box(int from_step, Post post, int sweep, int lane) const {
    constexpr int words = Mailbox<T>::words * warp_size;
    static_assert(Index{6} * words == chase_mail_words<T>);
    return {mail_ + ((from_step * 6 + post * 2 + sweep % 2) * words + lane), warp_size,
            static_cast<std::uint32_t>(sweep + 1)};
  }

  /// Where the first row of a sweep's squares is held, and the one that the sweep before has finished.
  VERLA_DEVICE static int head_of(int sweep) { return (sweep + 1) % warp_size; }
  VERLA_DEVICE static int tail_of(int sweep) { return sweep % warp_size; }

  /// Whether the group below took part in the sweep before.
  [[nodiscard]] VERLA_DEVICE bool gets_row(int sweep) const {
    return sweep > 0 && sweep + band_width * (step_ + 1) < n_;
  }

  VERLA_DEVICE static T pick(const T (&entries)[held_columns], int k) {
    T picked = entries[0];
    VERLA_UNROLL
    for (int other = 1; other < held_columns; ++other) picked = other == k ? entries[other] : picked;
    return picked;
  }

  /// The first step's bulge is just the column that the sweep reduces.
  VERLA_DEVICE void load() {
    const Index top = ChaseReflectors<T>::first_row(0, step_);
    const MatrixView<T> bulge = job_.band.square(b_, top, step_ == 0 ? 0 : top - band_width);
    const MatrixView<T> diagonal = job_.band.square(b_, top, top);
    const int i = (i_ + warp_size - 1) % warp_size;
    VERLA_UNROLL
    for (int k = 0; k < held_columns; ++k) {
      const int j = (left_ + k + warp_size - 1) % warp_size;
      bulge_[k] = step_ > 0 ? bulge(i, j) : left_ + k == 0 ? bulge(i, 0) : T{};
      const T entry = diagonal(greater(i, j), lesser(i, j));
      diagonal_[k] = i == j ? make_scalar<T>(real_part(entry)) : conjugate_if(i < j, entry);
    }
    if (step_ == 0 && group_.thread() == 0)
      job_.tridiagonal.diagonal.member(b_)[0] = real_part(job_.band.square(b_, 0, 0)(0, 0));
  }

  /// Moves the bulge on, and multiplies it by the reflector from above.
  VERLA_DEVICE void begin(int sweep) {
    const int tail = tail_of(sweep);
    T above{};
    T beta{};
    for (bool all = false; !all;) {
      all = true;
      if (step_ > 0) all &= box(-1, reflector, sweep, i_).look(above);
      if (gets_row(sweep)) all &= box(1, corner, sweep - 1, 0).look(beta);
    }
    tau_ = group_.shuffle(above, head_of(sweep));
    if (i_ == head_of(sweep)) above = make_scalar<T>(1);
    VERLA_UNROLL
    for (int k = 0; k < held_columns; ++k) {
      vs_[k] = group_.shuffle(above, left_ + k);
      if (sweep == 0) continue;
      const T moved = i_ == tail ? beta : diagonal_[k];
      bulge_[k] = left_ + k == tail ? moved : i_ == tail || step_ == 0 ? T{} : bulge_[k];
    }
    memory_.bulge_products[warp_of(group_)][i_] = times_reflector(bulge_);
    const int first = (step_ == 0 ? tail : head_of(sweep)) - left_;
    if (0 <= first && first < held_columns) memory_.first_column[i_] = pick(bulge_, first);
  }

  /// Finishes the bulge, and sends what it can as soon as it can.
  VERLA_DEVICE void reflect(int sweep) {
    const int head = head_of(sweep);
    const T u = tau_ * total(memory_.bulge_products);
    const T x = memory_.first_column[i_] - u;
    const Reflector<T> found =
        make_reflector(group_.shuffle(x, head), warp_sum(group_, i_ != head ? squared_modulus(x) : R{0}));
    tau_ = found.tau;
    v_ = i_ == head ? make_scalar<T>(1) : found.tail_factor * x;
    if (warp_of(group_) == 0) box(0, reflector, sweep, i_).send(i_ == head ? tau_ : v_);
    if (group_.thread() == warp_size) {
      box(0, corner, sweep, 0).send(make_scalar<T>(found.beta));
      if (step_ == 0) job_.tridiagonal.off_diagonal.member(b_)[sweep] = found.beta;
    }
    T* const stored = warp_of(group_) == 2 ? job_.reflectors.find(b_, sweep, step_) : nullptr;
    if (stored != nullptr) stored[(i_ + warp_size - head) % warp_size] = i_ == head ? tau_ : v_;

    T terms[held_columns];
    VERLA_UNROLL
    for (int k = 0; k < held_columns; ++k) {
      bulge_[k] = add_product(bulge_[k], -u, conjugate(vs_[k]));
      terms[k] = conjugate(v_) * bulge_[k];
      vs_[k] = group_.shuffle(v_, left_ + k);
    }
    const T projection = conjugate(tau_) * warp_sums(group_, terms);
    VERLA_UNROLL
    for (int k = 0; k < held_columns; ++k) {
      bulge_[k] = add_product(bulge_[k], -v_, group_.shuffle(projection, 4 * k));
      if (i_ == head && left_ + k != head) box(0, row, sweep, left_ + k).send(bulge_[k]);
    }
  }

  /// The diagonal square's new last row and column.
  VERLA_DEVICE void take_row(int sweep) {
    const int tail = tail_of(sweep);
    T entry{};
    while (gets_row(sweep) && !box(1, row, sweep - 1, i_).look(entry)) {
    }
    VERLA_UNROLL
    for (int k = 0; k < held_columns; ++k) {
      const T in_row = group_.shuffle(entry, left_ + k);
      diagonal_[k] = i_ == tail ? in_row : left_ + k == tail ? conjugate(entry) : diagonal_[k];
    }
  }

  /// Its first entry completes the row for the group above.
  VERLA_DEVICE void turn_diagonal(int sweep) {
    const int head = head_of(sweep);
    const T y = tau_ * total(memory_.diagonal_products);
    const T w = y - warp_sum(group_, real_part(conjugate(tau_ * v_) * y)) / 2 * v_;
    VERLA_UNROLL
    for (int k = 0; k < held_columns; ++k) {
      const T entry =
          add_product(add_product(diagonal_[k], -w, conjugate(vs_[k])), -v_, conjugate(group_.shuffle(w, left_ + k)));
      diagonal_[k] = i_ == left_ + k ? make_scalar<T>(real_part(entry)) : entry;
    }
    if (i_ != head || head / held_columns != warp_of(group_)) return;
    const T first = pick(diagonal_, head - left_);
    box(0, row, sweep, head).send(first);
    if (step_ == 0 && sweep + 1 < n_) job_.tridiagonal.diagonal.member(b_)[sweep + 1] = real_part(first);
  }

  [[nodiscard]] VERLA_DEVICE T times_reflector(const T (&entries)[held_columns]) const {
    T sums[2] = {};
    VERLA_UNROLL
    for (int k = 0; k < held_columns; ++k) sums[k % 2] = add_product(sums[k % 2], entries[k], vs_[k]);
    return sums[0] + sums[1];
  }

  [[nodiscard]] VERLA_DEVICE T total(const T (&parts)[holding_warps][warp_size]) const {
    return (parts[0][i_] + parts[1][i_]) + (parts[2][i_] + parts[3][i_]);
  }

  const Group& group_;
  StationMemory<T>& memory_;
  const ChaseBulges<T>& job_;
  Index b_;
  int step_;
  int n_;
  std::uint64_t* mail_;
  int i_;
  int left_;
  T bulge_[held_columns] = {};
  T diagonal_[held_columns] = {};
  T vs_[held_columns] = {};  // the latest reflector's entries for this warp's columns,
  T v_{};                    // and for this lane's row
  T tau_{};
};

template <class T>
struct StationKernel {
  static constexpr int threads = holding_warps * warp_size;
  static constexpr int resident_groups = sizeof(T) <= 8 ? 4 : 2;

  ChaseBulges<T> job;
  Index first;
  int steps;

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    Station<T>(group, *reinterpret_cast<StationMemory<T>*>(shared), job, first + group.index() / steps,
               static_cast<int>(group.index() % steps))
        .run();
  }
};

}  // namespace

template <class T>
bool chase_in_registers(Stream& stream, const ChaseBulges<T>& job) {
  using Kernel = StationKernel<T>;
  const Index steps = greater<Index>(1, ChaseReflectors<T>::steps(job.reflectors.n, 0));
  const Index at_once = stream.tuning.together_groups * Kernel::resident_groups / steps;
  for (Index first = 0; at_once > 0 && first < job.mail.count; first += at_once) {
    launch_together(stream, steps * lesser(at_once, job.mail.count - first),
                    {Kernel::threads, sizeof(StationMemory<T>)}, Kernel{job, first, static_cast<int>(steps)});
  }
  return at_once > 0;
}

#define VERLA_INSTANTIATE(T) template bool chase_in_registers(Stream&, const ChaseBulges<T>&);
VERLA_FOR_EACH_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail::gpu
