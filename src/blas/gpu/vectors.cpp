// The jobs of blas/vector_jobs.hpp. Contiguous, aligned entries move 16 bytes at a time, with several loads
// in flight; all others one by one, through the same arithmetic in the same order.
#include <bit>

#include "backends/gpu/work_group.hpp"
#include "blas/vector_jobs.hpp"

namespace verla::detail::gpu {
namespace {

/// The widest access that a thread can make.
constexpr int pack_bytes = 16;

/// Neighbouring entries that move in one access.
template <class S>
struct Pack {
  static constexpr int length = pack_bytes / sizeof(S);

  S entries[length];

  VERLA_DEVICE static Pack load(const S* from) { return same_bits<Pack>(*reinterpret_cast<const Words*>(from)); }
  VERLA_DEVICE void store(S* to) const { *reinterpret_cast<Words*>(to) = same_bits<Words>(*this); }

  /// Whether the first member can be accessed by packs.
  VERLA_DEVICE static bool fits(VectorView<const S> x) {
    return x.stride == 1 && reinterpret_cast<std::uintptr_t>(x.data) % pack_bytes == 0;
  }

 private:
  /// Whole words, because a compiler splits the copy of a struct into accesses as narrow as its fields.
  struct __attribute__((may_alias, aligned(pack_bytes))) Words {
    std::uint32_t words[pack_bytes / sizeof(std::uint32_t)];
  };
};

/// A team of 2^team_shift threads owns a chunk of one member, `depth` packs for each thread. A long vector has a
/// whole group for each chunk, and short ones share a group. Threads never communicate.
template <class Update>
struct UpdateChunks {
  using S = typename Update::Stored;
  using Shared = NoShared;
  static constexpr int threads = 128;
  static constexpr bool ignores_warps = true;
  static constexpr int depth = 2;
  static constexpr int entries_per_thread = depth * Pack<S>::length;

  UpdateEntries<Update> job;
  unsigned team_shift;
  unsigned chunks;  ///< Of each member.

  VERLA_DEVICE void operator()(const Group& group, Shared& /*shared*/) const {
    const int team = 1 << team_shift;
    const auto place = static_cast<unsigned>(group.index());
    const Index member = Index{place / chunks} * (threads >> team_shift) + (group.thread() >> team_shift);
    if (member >= job.x.count) return;
    const int whole = team * entries_per_thread;
    const Index first = Index{place % chunks} * whole;
    const Index length = lesser<Index>(whole, job.x.size - first);
    const VectorView<S> x = job.x.member(member).slice(first, length);
    const VectorView<S> y = job.y.member(member).slice(first, length);
    const int lane = group.thread() & (team - 1);
    if (length == whole && Pack<S>::fits(x) && Pack<S>::fits(y)) {
      update_packs(x.data + lane * Pack<S>::length, y.data + lane * Pack<S>::length, team * Pack<S>::length);
    } else {
      for (int i = lane; i < length; i += team) job.update(x[i], y[i]);
    }
  }

  /// All loads come before any store, so that they are in flight together.
  VERLA_DEVICE void update_packs(S* x, S* y, int step) const {
    Pack<S> xs[depth];
    Pack<S> ys[depth] = {};
    VERLA_UNROLL
    for (int k = 0; k < depth; ++k) {
      xs[k] = Pack<S>::load(x + k * step);
      if constexpr (Update::reads_y) ys[k] = Pack<S>::load(y + k * step);
    }
    VERLA_UNROLL
    for (int k = 0; k < depth; ++k) {
      VERLA_UNROLL
      for (int e = 0; e < Pack<S>::length; ++e) job.update(xs[k].entries[e], ys[k].entries[e]);
      if constexpr (Update::writes_x) xs[k].store(x + k * step);
      if constexpr (Update::writes_y) ys[k].store(y + k * step);
    }
  }
};

template <class Update>
void update_entries(Stream& stream, const UpdateEntries<Update>& job) {
  using Kernel = UpdateChunks<Update>;
  static_assert(Kernel::ignores_warps, "updates are promised on a SYCL device with any sub-groups");
  const Index wanted = divide_up(job.x.size, Kernel::entries_per_thread);
  const unsigned team = std::bit_ceil(static_cast<unsigned>(lesser<Index>(wanted, Kernel::threads)));
  const Index chunks = divide_up(wanted, team);
  launch(stream, chunks * divide_up(job.x.count, Kernel::threads / team),
         Kernel{job, static_cast<unsigned>(std::countr_zero(team)), static_cast<unsigned>(chunks)});
}

/// A thread owns one rotation.
template <class S>
struct MakeRotation {
  MakeRotations<S> job;

  VERLA_DEVICE void operator()(const Group& /*group*/, Index member, Index i) const { job.make(member, i); }
};

template <class S>
void make_rotations(Stream& stream, const MakeRotations<S>& job) {
  launch_thread_per_item(stream, job.r.size, job.r.count, MakeRotation<S>{job});
}

using gpu::warp_sum;

/// Three sums, each of which fits in one exchange between lanes.
template <class R>
VERLA_DEVICE SquareTotal<R> warp_sum(const Group& group, SquareTotal<R> total) {
  return {warp_sum(group, total.small), warp_sum(group, total.middling), warp_sum(group, total.large)};
}

template <class Total>
VERLA_DEVICE void store_warp_total(const Group& group, const RunTotals<Total>& to, Index member, Index run,
                                   Total total) {
  total = warp_sum(group, total);
  if (lane_of(group) == 0) to.store(member, run, total);
}

/// A warp owns a run of entries, and lane l its packs l, l + 32, ….
template <class Total, class S>
struct TotalRun {
  static constexpr int step = warp_size * Pack<S>::length;
  static constexpr int depth = entries_per_run<S> / step;

  TotalEntries<Total, S> job;

  VERLA_DEVICE void operator()(const Group& group, Index member, Index run) const {
    const Index first = run * entries_per_run<S> + lane_of(group) * Pack<S>::length;
    const Index end = (run + 1) * entries_per_run<S>;
    const bool packed = end <= job.x.size && Pack<S>::fits(job.x.member(member)) && Pack<S>::fits(job.y.member(member));
    store_warp_total(group, job.to, member, run,
                     packed ? by_packs(member, first) : by_entries(member, first, lesser(end, job.x.size)));
  }

  [[nodiscard]] VERLA_DEVICE Total by_packs(Index member, Index first) const {
    Total total{};
    for (int k = 0; k < depth; ++k) {
      const Index i = first + k * step;
      const auto x = Pack<S>::load(job.x.member(member).data + i);
      const auto y = Total::reads_y ? Pack<S>::load(job.y.member(member).data + i) : x;
      VERLA_UNROLL
      for (int e = 0; e < Pack<S>::length; ++e) job.add(total, x.entries[e], y.entries[e], i + e);
    }
    return total;
  }

  [[nodiscard]] VERLA_DEVICE Total by_entries(Index member, Index first, Index end) const {
    Total total{};
    for (Index pack = first; pack < end; pack += step) {
      for (Index i = pack; i < lesser(end, pack + Pack<S>::length); ++i) job.add(total, member, i);
    }
    return total;
  }
};

template <class Total, class S>
void total_entries(Stream& stream, const TotalEntries<Total, S>& job) {
  launch_warp_per_item(stream, job.to.totals.size, job.to.totals.count, TotalRun<Total, S>{job});
}

/// A warp owns a run of totals, and lane l its totals l, l + 32, ….
template <class Total>
struct JoinRun {
  JoinTotals<Total> job;

  VERLA_DEVICE void operator()(const Group& group, Index member, Index run) const {
    const Index end = lesser(job.from.size, (run + 1) * totals_per_run);
    Total total{};
    for (Index i = run * totals_per_run + lane_of(group); i < end; i += warp_size)
      total = total + job.from.member(member)[i];
    store_warp_total(group, job.to, member, run, total);
  }
};

template <class Total>
void join_totals(Stream& stream, const JoinTotals<Total>& job) {
  launch_warp_per_item(stream, job.to.totals.size, job.to.totals.count, JoinRun<Total>{job});
}

}  // namespace

void provide_vectors(Stream& stream) {
  for_each_stored([&]<class S>() {
    stream.provide(make_rotations<S>);
    for_each_update<S>([&]<class Update>() { stream.provide(update_entries<Update>); });
    for_each_total<S>([&]<class Total>() {
      stream.provide(total_entries<Total, S>);
      stream.provide(join_totals<Total>);
    });
  });
}

}  // namespace verla::detail::gpu
