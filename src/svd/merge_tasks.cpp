#include "backends/tasks.hpp"
#include "runtime/crew.hpp"
#include "svd/merge.hpp"

namespace verla::detail {
namespace {

/// The row that comes back is scaled to about this. Then in single precision the slopes of the secular equation, of up
/// to 1/(ε⁶·lift²), and the squares of the poles, of up to (lift/ε)², both stay in range.
template <class R>
constexpr R merge_lift = 0x1p12;

/// One joined block of one matrix.
template <class R>
class BidiagonalJoin {
 public:
  VERLA_INLINE BidiagonalJoin(const MergeBidiagonals<R>& job, Index b, Index block)
      : job_(job),
        b_(b),
        member_(b * job.blocks + block),
        at_(member_ * job.order),
        half_(static_cast<int>(job.order / 2)),
        size_(static_cast<int>(greater(Index{0}, lesser(job.order, job.bidiagonal.diagonal.size - block * job.order)))),
        row_(block * job.order + half_ - 1) {}

  /// A crew owns a pole, and puts it in its sorted place.
  template <class Crew>
  VERLA_INLINE void sort(const Crew& crew, int place) const {
    const R* const values = job_.work.values + at_;
    const int rank = count(crew, [&](int k) { return precedes(values[k], k, values[place], place); });
    if (crew.lane() != 0) return;
    job_.work.sorted[at_ + rank] = {lifted(values[place]), coupling(place), place};
    job_.work.settled[at_ + place].coupling = 0;
  }

  /// One lane owns the block, because each decision depends on the one before. Each changes the problem by a rounding
  /// error of the row that comes back, or of its own pole, however large the others are.
  VERLA_INLINE void deflate() const {
    MergeSummary<R> summary{{0, 0, 0, Scaling<R>(row_size()).unit()}, 0};
    const R size = lifted(row_size());
    if (size > 0 && is_finite(size)) {
      R head = coupling(half_ - 1);
      Pole<R> held{0, 0, -1};  // the last pole seen that may stay, unless the next is too close to it
      summary.active = 1;
      for (int i = 0; i < size_; ++i) {
        Pole<R> next = job_.work.sorted[at_ + i];
        if (next.row == half_ - 1 || !(std::abs(next.coupling) > epsilon<R> * greater(size, next.value))) continue;
        if (!(next.value > 2 * epsilon<R> * size)) {
          head = fold_into_head(summary, next, head);
          continue;
        }
        if (held.row >= 0 && !fold_into_next(summary, held, next, size)) keep(summary, summary.active++, held);
        held = next;
      }
      if (held.row >= 0) keep(summary, summary.active++, held);
      keep(summary, 0, {0, std::abs(head) > epsilon<R> * size ? head : epsilon<R> * size, half_ - 1});
    }
    job_.work.summaries[member_] = summary;
  }

  /// A crew owns a root. Its lanes share out the sums, and all take the same steps.
  template <class Crew>
  VERLA_INLINE void find_root(const Crew& crew, int j) const {
    if (j >= summary().active) return;
    const R* const poles = job_.work.active.values + at_;
    const R* const weights = job_.work.active.weights + at_;
    const auto sum = [&](int first, int end, SecularRoot<R> at) {
      SecularSum<R> part;
      for (int k = first + crew.lane(); k < end; k += Crew::width) part.add(weights[k], at.distance_to(poles[k]));
      const auto plus = [](R x, R y) { return x + y; };
      return SecularSum<R>{crew.reduce(part.value, plus), crew.reduce(part.slope, plus)};
    };
    SecularRoot<R> root{};
    if (!find_secular_root(poles, summary().active, j, summary().total_weight, sum, root))
      root.offset = not_a_number<R>();
    if (crew.lane() == 0) job_.work.roots[at_ + j] = root;
  }

  /// A crew owns an active pole, and recomputes its coupling.
  template <class Crew>
  VERLA_INLINE void settle(const Crew& crew, int i) const {
    if (i >= summary().active) return;
    const R* const poles = job_.work.active.values + at_;
    const SecularRoot<R>* const roots = job_.work.roots + at_;
    R weight = 1;
    for_own_rows(crew, 0, summary().active,
                 [&](Index k) { weight *= exact_weight_factor(poles[i], poles[k], roots[k], k == i); });
    weight = crew.reduce(weight, [](R x, R y) { return x * y; });
    if (crew.lane() != 0) return;
    const R exact = std::copysign(std::sqrt(weight), job_.work.active.couplings[at_ + i]);
    const Index place = at_ + job_.work.active.rows[at_ + i];
    job_.work.settled[place] = {poles[i], exact, exact * std::sqrt(poles[i]), roots[i]};
    job_.work.values[place] = lowered(std::sqrt(roots[i].value(1)), summary());
  }

  template <class Crew>
  VERLA_INLINE void rank(const Crew& crew, int place) const {
    const R* const values = job_.work.values + at_;
    const int rank = count(crew, [&](int k) { return precedes(values[place], -place, values[k], -k); });
    if (crew.lane() != 0) return;
    job_.work.descending[at_ + rank] = place;
    job_.scaled.member(b_)[rank] = values[place];
    job_.values.member(b_)[rank] = Scaling<R>(job_.surveys[b_].largest).undo(values[place]);
  }

  /// A crew owns a column. With gᵢ = zᵢ/(dᵢ² − σ²), the right vector is along g, and the left along d·g − e.
  template <class Crew>
  VERLA_INLINE void write_vector(const Crew& crew, Index column, bool left) const {
    const auto number = static_cast<int>(job_.first_vector + column);
    const int place = job_.values.data != nullptr ? job_.work.descending[at_ + number] : number;
    const SettledPole<R>* const poles = job_.work.settled + at_;
    const bool is_root = place < size_ && poles[place].coupling != 0;
    R* const x = job_.mixing.member(member_).column(column).data;
    for_own_rows(crew, is_root ? size_ : 0, job_.mixing.rows,
                 [&](Index r) { x[r] = r == place && place < size_ ? 1 : 0; });
    if (is_root) {
      // The nearest pole gives the largest entry, and this keeps its square in range.
      const SecularRoot<R> root = poles[place].root;
      const R nearest = std::abs(root.offset);
      const R factor = left ? lesser(R{1}, nearest / (std::sqrt(root.origin) * merge_lift<R>)) : nearest;
      const R squares = crew_sum(crew, 0, size_, [&](Index r) {
        const R top = left ? poles[r].left_coupling : poles[r].coupling;
        x[r] = left && r == half_ - 1   ? -factor
               : poles[r].coupling == 0 ? 0
                                        : top * (factor / root.distance_to(poles[r].square));
        return x[r] * x[r];
      });
      const R length = std::sqrt(squares);
      for_own_rows(crew, 0, size_, [&](Index r) { x[r] /= length; });
    }
    crew.sync();
    const int skipped = left ? summary().one_sided : 0;
    if (place < size_ && crew.lane() == 0)
      undo_rotations(job_.work.active.rotations + at_ + skipped, summary().rotations - skipped, is_root ? -1 : place,
                     x);
  }

 private:
  [[nodiscard]] VERLA_INLINE const MergeSummary<R>& summary() const { return job_.work.summaries[member_]; }

  /// Zero if there is no second half.
  [[nodiscard]] VERLA_INLINE R row_size() const {
    if (size_ <= half_) return 0;
    return greater_magnitude(magnitude(job_.bidiagonal.diagonal.member(b_)[row_]),
                             magnitude(job_.bidiagonal.above.member(b_)[row_]));
  }

  [[nodiscard]] VERLA_INLINE R lifted(R x) const { return Scaling<R>(row_size()).apply(x) * merge_lift<R>; }
  VERLA_INLINE static R lowered(R x, const MergeSummary<R>& summary) { return x / merge_lift<R> * summary.unit; }

  [[nodiscard]] VERLA_INLINE R coupling(int place) const {
    if (size_ <= half_) return 0;
    return place < half_
               ? lifted(job_.bidiagonal.diagonal.member(b_)[row_]) * job_.edges.member(2 * member_)(1, place)
               : lifted(job_.bidiagonal.above.member(b_)[row_]) * job_.edges.member(2 * member_ + 1)(0, place - half_);
  }

  template <class Crew, class Test>
  [[nodiscard]] VERLA_INLINE int count(const Crew& crew, Test comes_first) const {
    return sum_of_rows(crew, size_, [&](Index k) { return comes_first(static_cast<int>(k)) ? 1 : 0; });
  }

  VERLA_INLINE void keep(MergeSummary<R>& summary, int position, const Pole<R>& pole) const {
    const DeflatedProblem<R>& out = job_.work.active;
    out.values[at_ + position] = pole.value * pole.value;
    out.rows[at_ + position] = pole.row;
    out.couplings[at_ + position] = pole.coupling;
    summary.total_weight += out.weights[at_ + position] = pole.coupling * pole.coupling;
  }

  /// A pole that is nearly zero has a row of nearly zeros, so its column can be turned into that of the head.
  VERLA_INLINE R fold_into_head(MergeSummary<R>& summary, const Pole<R>& pole, R head) const {
    const R length = std::copysign(std::sqrt(head * head + pole.coupling * pole.coupling), head);
    job_.work.active.rotations[at_ + summary.rotations++] = {head / length, -pole.coupling / length, pole.row,
                                                             half_ - 1};
    summary.one_sided = summary.rotations;
    job_.work.values[at_ + pole.row] *= head / length;
    return length;
  }

  /// Turns both sides of two poles that are close enough, so that only the second is coupled.
  VERLA_INLINE bool fold_into_next(MergeSummary<R>& summary, const Pole<R>& held, Pole<R>& next, R size) const {
    const R gap = next.value - held.value;
    const R squares = held.coupling * held.coupling + next.coupling * next.coupling;
    if (std::abs(gap * held.coupling * next.coupling) > epsilon<R> * greater(size, held.value) * squares) return false;
    const R length = std::sqrt(squares);
    const R s = -held.coupling / length;
    job_.work.active.rotations[at_ + summary.rotations++] = {next.coupling / length, s, held.row, next.row};
    job_.work.values[at_ + held.row] = lowered(held.value + gap * s * s, summary);
    next = {greater(held.value, next.value - gap * s * s), length, next.row};
    return true;
  }

  const MergeBidiagonals<R>& job_;
  Index b_;
  Index member_;
  Index at_;
  int half_;  // the last place of the first half is the head, whose row comes back
  int size_;
  Index row_;
};

}  // namespace

template <class R>
template <class Crew>
VERLA_INLINE void MergeBidiagonals<R>::run(const Crew& crew, Index b, Index item) const {
  const Index per_block = phase == MergePhase::deflate ? 1 : phase >= MergePhase::left_vectors ? mixing.cols : order;
  const BidiagonalJoin<R> join(*this, b, item / per_block);
  const auto own = static_cast<int>(item % per_block);
  switch (phase) {
    case MergePhase::sort:
      return join.sort(crew, own);
    case MergePhase::deflate:
      return crew.lane() == 0 ? join.deflate() : void();
    case MergePhase::find_roots:
      return join.find_root(crew, own);
    case MergePhase::settle:
      return join.settle(crew, own);
    case MergePhase::rank:
      return join.rank(crew, own);
    default:
      return join.write_vector(crew, own, phase == MergePhase::left_vectors);
  }
}

void provide_bidiagonal_merge_tasks(TaskRunner runner) {
  for_each_real([&]<class R>() { runner.provide<MergeBidiagonals<R>, Tabulate<R, BidiagonalLeaves<R>>>(); });
}

}  // namespace verla::detail
