// The leaves and the merges of divide and conquer. Each kernel covers every block of a level, in every matrix.
#include "tridiagonal/gpu/shared_ql.hpp"
#include "tridiagonal/jobs.hpp"

namespace verla::detail::gpu {
namespace {

template <class R>
VERLA_DEVICE void mark_unconverged(Survey<R>& survey) {
  atomic_max(reinterpret_cast<std::uint32_t*>(&survey.unconverged), std::uint32_t{1});
}

/// A thread owns a row of a leaf. A short leaf is padded with rows that are joined to nothing.
template <class R>
struct SolveLeaf {
  static constexpr int threads = RowPlan<R>::most_threads;
  static constexpr int resident_groups = 4;

  SolveLeaves<R> job;
  RowPlan<R> plan;

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    const SharedRow<R> row(group, plan, shared);
    if (row.owns) {
      const auto leaf = job.leaf(row.member);
      row.entries[row.i] = {leaf.diagonal(row.i), leaf.off_diagonal(row.i)};
      for (int k = 0; k < row.n; ++k) row[k] = k == row.i && k < leaf.rows ? 1 : 0;
    }
    group.sync();
    diagonalize(group, row);
    if (!row.owns) return;
    const Index b = row.member / job.level.blocks;
    const auto leaf = job.leaf(row.member);
    const int i = leaf.row(row.i);
    if (!splits(row.entries[row.i].second)) mark_unconverged(job.arrangement.surveys[b]);
    if (i < leaf.rows) job.level.values.member(b)[leaf.first + i] = row.entries[row.i].first / leaf.lift();
    const MatrixView<R> vectors = job.vectors.member(row.member);
    in_bursts(0, row.n, [&](int k) { return row[k]; }, [&](int k, R x) { vectors(i, leaf.row(k)) = x; });
  }
};

template <class R>
void solve_leaves(Stream& stream, const SolveLeaves<R>& job) {
  const RowPlan<R> plan(stream.tuning, job.level.order, job.vectors.count);
  launch(stream, plan.groups(), plan.size(), SolveLeaf<R>{job, plan});
}

/// Who works on one row of a merge: a warp, or for a short merge one thread, which needs no shuffles.
template <int Width>
struct RowCrew {
  const Group& group;

  [[nodiscard]] VERLA_DEVICE int lane() const { return group.thread() % Width; }

  template <class T, class Op = Plus>
  [[nodiscard]] VERLA_DEVICE T reduce(T value, Op op = {}) const {
    if constexpr (Width == 1) {
      return value;
    } else {
      return group.template reduce<Width>(value, op);
    }
  }
};

/// The merge that a row of a matrix belongs to.
template <class R>
struct Join {
  Index block;
  int position;  ///< Of that row within the block.
  int size;
  MergeWork<R> work;

  VERLA_DEVICE Join(const MergeBlocks<R>& job, Index b, Index row)
      : block(row / job.level.order),
        position(static_cast<int>(row - block * job.level.order)),
        size(job.level.rows_of(block)),
        work(job.work_of(b, block)) {}

  [[nodiscard]] VERLA_DEVICE int active() const { return work.deflations->active; }

  /// How many of the positions 0..size − 1 come first, counted by a crew.
  template <int Width, class Test>
  [[nodiscard]] VERLA_DEVICE int rank(RowCrew<Width> crew, Test comes_first) const {
    int before = 0;
    for (int k = crew.lane(); k < size; k += Width) before += comes_first(k) ? 1 : 0;
    return crew.reduce(before);
  }
};

/// A crew owns a pole, and puts it in its sorted place.
template <int Width, class R>
struct SortPole {
  MergeBlocks<R> job;

  VERLA_DEVICE void operator()(const Group& group, Index b, Index row) const {
    const RowCrew<Width> crew{group};
    const Join<R> join(job, b, row);
    const R* const values = &job.halves.values.member(b)[row - join.position];
    const R own = values[join.position];
    const int rank = join.rank(crew, [&](int k) { return precedes(values[k], k, own, join.position); });
    if (crew.lane() == 0) join.work.sorted[rank] = job.pole(b, join.block, join.position);
  }
};

/// A warp owns a merge, and looks at a pole in each lane. It takes them all at once as far as the first that is close
/// to the one before. A rotation changes the next decision, so then every lane takes the same pole.
template <class R>
struct DeflateJoin {
  MergeBlocks<R> job;

  VERLA_DEVICE static Pole<R> from_lane(const Group& group, const Pole<R>& pole, int lane) {
    return {group.shuffle(pole.value, lane), group.shuffle(pole.coupling, lane), group.shuffle(pole.row, lane)};
  }

  /// Takes the poles of some of the lanes in `left`, from the first on, and returns the others.
  VERLA_DEVICE static unsigned take_apart(const Group& group, Deflator<R>& deflator, const Pole<R>& given,
                                          unsigned left, R& weight) {
    const unsigned own = 1U << lane_of(group);
    const unsigned coupled = group.ballot(!deflator.is_decoupled(given)) & left;
    const Pole<R> pole = deflator.scaled(given);
    const unsigned earlier = coupled & (own - 1);
    const Pole<R> neighbour = from_lane(group, pole, earlier != 0 ? highest_bit(earlier) : 0);
    const Pole<R> before = earlier != 0 ? neighbour : deflator.held;
    const unsigned close = group.ballot(Deflator<R>::are_close(before, pole)) & coupled;
    const unsigned taken = left & ((close & (0U - close)) - 1);
    const unsigned aside = taken & ~coupled;
    const unsigned keeping = group.ballot(before.row >= 0) & taken & coupled;
    if ((aside & own) != 0)
      deflator.set_aside(deflator.end - 1 - count_bits(aside & (own - 1)), given.value, given.row);
    if ((keeping & own) != 0) weight += deflator.keep(deflator.result.active + count_bits(keeping & (own - 1)), before);
    deflator.end -= count_bits(aside);
    deflator.result.active += count_bits(keeping);
    if ((taken & coupled) != 0) deflator.held = from_lane(group, pole, highest_bit(taken & coupled));
    return left & ~taken;
  }

  VERLA_DEVICE void operator()(const Group& group, Index b, Index block) const {
    const Join<R> join(job, b, block * job.level.order);
    if (join.size == 0) return;
    const auto load = [&](int first) { return join.work.sorted[lesser(first + lane_of(group), join.size - 1)]; };
    Deflator<R> deflator(join.size, job.rho(b, block), join.work.deflated);
    R weight = 0;
    Pole<R> ahead = load(0);
    for (int first = 0; first < join.size; first += warp_size) {
      const Pole<R> given = ahead;
      ahead = load(first + warp_size);
      unsigned left = take_apart(group, deflator, given, group.ballot(first + lane_of(group) < join.size), weight);
      while (left != 0) {
        const int rotations = deflator.result.rotations;
        deflator.take(from_lane(group, given, lowest_bit(left)));
        left &= left - 1;
        if (deflator.result.rotations == rotations) left = take_apart(group, deflator, given, left, weight);
      }
    }
    deflator.keep_held();
    deflator.result.total_weight += warp_sum(group, weight);
    if (lane_of(group) == 0) *join.work.deflations = deflator.result;
  }
};

/// A crew owns a root. Its lanes share out the sums, and all take the same steps.
template <int Width, class R>
struct FindRoot {
  MergeBlocks<R> job;

  VERLA_DEVICE void operator()(const Group& group, Index b, Index row) const {
    const RowCrew<Width> crew{group};
    const Join<R> join(job, b, row);
    if (join.position >= join.active()) return;
    const DeflatedProblem<R>& problem = join.work.deflated;
    const auto sum = [&](int first, int end, SecularRoot<R> at) {
      SecularSum<R> part;
      for (int k = first + crew.lane(); k < end; k += Width)
        part.add(problem.weights[k], at.distance_to(problem.values[k]));
      return SecularSum<R>{crew.reduce(part.value), crew.reduce(part.slope)};
    };
    SecularRoot<R> root{};
    const bool converged =
        find_secular_root(problem.values, join.active(), join.position, join.work.deflations->total_weight, sum, root);
    if (crew.lane() != 0) return;
    join.work.roots[join.position] = root;
    if (!converged) mark_unconverged(job.arrangement.surveys[b]);
  }
};

/// A crew owns a pole of the deflated problem: it recomputes its coupling, and ranks its eigenvalue.
template <int Width, class R>
struct SettlePole {
  MergeBlocks<R> job;

  VERLA_DEVICE void operator()(const Group& group, Index b, Index row) const {
    const RowCrew<Width> crew{group};
    const Join<R> join(job, b, row);
    const MergeWork<R>& work = join.work;
    const R* const poles = work.deflated.values;
    const Deflation<R> deflation = *work.deflations;
    const int active = deflation.active;
    const int i = join.position;

    R weight = 1;
    for (int k = crew.lane(); i < active && k < active; k += Width) {
      weight *= exact_weight_factor(poles[i], poles[k], work.roots[k], k == i);
    }
    weight = crew.reduce(weight, Times{});
    const R own = work.eigenvalue(i, deflation);
    // Deflation reversed the poles that it set aside, and equal ones go back to their order.
    const auto is_less = [&](int k) { return precedes(work.eigenvalue(k, deflation), -k, own, -i); };
    const Place* const places = job.places_of(b, join.block);
    const auto is_in_place_before = [&](int k) {
      const int larger_by = places[work.deflated.rows[k]].exponent - places[work.deflated.rows[i]].exponent;
      return larger_by != 0 ? larger_by > 0 : is_less(k);
    };
    const int rank = places != nullptr ? join.rank(crew, is_in_place_before) : join.rank(crew, is_less);
    if (crew.lane() != 0) return;

    work.row_poles[work.deflated.rows[i]] = poles[i];
    work.row_couplings[work.deflated.rows[i]] =
        i < active ? std::copysign(std::sqrt(weight), work.deflated.couplings[i]) : R{0};
    work.positions[rank] = i;
    job.level.values.member(b)[row - i + rank] = own;
  }
};

/// A team owns a column of a mixing matrix. The barrier hands the column to the lane that undoes the rotations.
template <int Width, class R>
struct WriteMixingColumn {
  static constexpr int in_warp = warp_size / Width;

  MergeBlocks<R> job;

  VERLA_DEVICE static R entry(const MergeWork<R>& work, SecularRoot<R> root, int row) {
    const R coupling = work.row_couplings[row];
    return coupling == 0 ? R{0} : plain_quotient(coupling, root.distance_to(work.row_poles[row]));
  }

  VERLA_DEVICE void operator()(const Group& group, Index member, Index item) const {
    const Team<Width> team(group);
    const Index wanted = item * in_warp + lane_of(group) / Width;
    const Index col = lesser(wanted, job.mixing.cols - 1);
    const Index b = member / job.level.blocks;
    const Join<R> join(job, b, member % job.level.blocks * job.level.order + job.eigenvalue_of(b, col));
    const MergeWork<R>& work = join.work;
    const bool is_padding = join.position >= join.size;
    const int position = is_padding ? 0 : work.positions[join.position];
    const bool is_root = !is_padding && position < join.active();
    const int unit_row = is_padding || is_root ? -1 : work.deflated.rows[position];
    const SecularRoot<R> root = is_root ? work.roots[position] : SecularRoot<R>{};

    R squares = 0;
    for (int r = team.lane(); is_root && r < join.size; r += Width) squares += squared_modulus(entry(work, root, r));
    const R unit = 1 / std::sqrt(team.reduce(squares));

    R* const column = job.mixing.member(member).column(col).data;
    for (int r = team.lane(); col == wanted && r < static_cast<int>(job.mixing.rows); r += Width) {
      column[r] = is_root && r < join.size ? unit * entry(work, root, r) : static_cast<R>(r == unit_row);
    }
    group.sync_warp();
    if (col == wanted && !is_padding && team.lane() == 0)
      undo_rotations(work.deflated.rotations, work.deflations->rotations, unit_row, column);
  }
};

template <int Width, class R>
void solve_joins(Stream& stream, const MergeBlocks<R>& job) {
  const Index n = job.level.values.size;
  const Index count = job.level.values.count;
  launch_per_item<Width>(stream, n, count, SortPole<Width, R>{job});
  launch_warp_per_item(stream, job.level.blocks, count, DeflateJoin<R>{job});
  launch_per_item<Width>(stream, n, count, FindRoot<Width, R>{job});
  launch_per_item<Width>(stream, n, count, SettlePole<Width, R>{job});
}

template <int Width, class R>
void write_mixing(Stream& stream, const MergeBlocks<R>& job) {
  using Body = WriteMixingColumn<Width, R>;
  launch_warp_per_item(stream, divide_up(job.mixing.cols, Body::in_warp), job.mixing.count, Body{job});
}

template <class R>
void merge_blocks(Stream& stream, const MergeBlocks<R>& job) {
  constexpr Index short_join = 128;
  const bool plenty =
      job.level.values.size * job.level.values.count * 2 * short_join >= stream.tuning.busy_threads * job.level.order;
  if (!job.solved)
    (job.level.order <= short_join && plenty ? solve_joins<1, R> : solve_joins<warp_size, R>)(stream, job);
  if (job.mixing.cols > 0)
    (job.level.order <= short_join && plenty ? write_mixing<8, R> : write_mixing<warp_size, R>)(stream, job);
}

}  // namespace

void provide_divide_and_conquer(Stream& stream) {
  for_each_real([&]<class R>() {
    stream.provide(solve_leaves<R>);
    stream.provide(merge_blocks<R>);
  });
}

}  // namespace verla::detail::gpu
