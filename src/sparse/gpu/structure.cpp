// Rules on the structure of sparse matrices, prefix sums, and the passes of a stable radix sort.
#include "sparse/gpu/lanes.hpp"
#include "sparse/structure_jobs.hpp"

namespace verla::detail::gpu {
namespace {

using namespace sparse;

/// A warp owns a run of items, and reports the first that it finds with one atomic.
template <class Test>
struct SearchRun {
  static constexpr Index length = 1024;

  FindFirst<Test> job;

  /// For a whole run. Once the width is known the test has no branch, so the loads of a batch are in flight at once.
  template <bool Wide>
  [[nodiscard]] VERLA_DEVICE bool finds_any(Index first) const {
    constexpr int batch = 8;
    Test test = job.test;
    test.indices.wide = Wide;
    unsigned found = 0;
    VERLA_ROLLED
    for (int at = 0; at < length; at += batch * warp_size) {
      VERLA_UNROLL
      for (int i = 0; i < batch; ++i) found |= test(first + at + i * warp_size) ? 1U : 0U;
    }
    return found != 0;
  }

  VERLA_DEVICE void operator()(const Group& group, Index /*member*/, Index run) const {
    if constexpr (requires { job.test.indices; }) {
      const Index first = run * length + lane_of(group);
      if ((run + 1) * length <= job.items &&
          group.ballot(job.test.indices.wide ? finds_any<true>(first) : finds_any<false>(first)) == 0) {
        return;
      }
    }
    std::uint64_t found = 0;
    for (Index i = run * length + lane_of(group); i < lesser(job.items, (run + 1) * length); i += warp_size) {
      if (job.test(i)) found = greater(found, static_cast<std::uint64_t>(job.items - i));
    }
    const unsigned finders = group.ballot(found != 0);
    if (finders == 0) return;
    found = group.reduce<warp_size>(found, Larger{});
    if (lane_of(group) == 0) atomic_max(job.found, found);
  }

  struct Larger {
    VERLA_DEVICE std::uint64_t operator()(std::uint64_t a, std::uint64_t b) const { return greater(a, b); }
  };
};

template <class Test>
void find_first(Stream& stream, const FindFirst<Test>& job) {
  launch_warp_per_item(stream, divide_up(job.items, SearchRun<Test>::length), 1, SearchRun<Test>{job});
}

/// A warp owns a run of numbers, and leaves their sum in the workspace.
struct SumRun {
  PrefixSum job;

  VERLA_DEVICE void operator()(const Group& group, Index /*member*/, Index run) const {
    const Index stop = lesser(job.size, (run + 1) * PrefixSum::run);
    Index sum = 0;
    for (Index i = run * PrefixSum::run + lane_of(group); i < stop; i += warp_size) sum += job.numbers[i];
    sum = warp_sum(group, sum);
    if (lane_of(group) == 0) job.workspace[run] = sum;
  }
};

/// A warp owns a run of numbers, and finds the sum of all earlier runs in the workspace.
struct ScanRun {
  PrefixSum job;

  VERLA_DEVICE void operator()(const Group& group, Index /*member*/, Index run) const {
    const Index stop = lesser(job.size, (run + 1) * PrefixSum::run);
    Index before = run == 0 ? 0 : job.workspace[run];
    for (Index first = run * PrefixSum::run; first < stop; first += warp_size) {
      const Index i = first + lane_of(group);
      const Index number = i < stop ? job.numbers[i] : 0;
      const Index through = sum_through_lane(group, number);
      if (i < stop) job.numbers[i] = before + through - number;
      before += group.shuffle(through, warp_size - 1);
    }
  }
};

void prefix_sum(Stream& stream, const PrefixSum& job) {
  const Index runs = divide_up(job.size, PrefixSum::run);
  if (runs > 1) {
    launch_warp_per_item(stream, runs, 1, SumRun{job});
    prefix_sum(stream, {job.workspace, runs, job.workspace + runs});
  }
  launch_warp_per_item(stream, runs, 1, ScanRun{job});
}

/// A warp owns a run of keys, and its own row of shared counters. It takes 32 keys at a time, in order; of the lanes
/// that hold one digit, the first advances that digit's counter.
struct SortRun {
  static constexpr int threads = 128;
  static constexpr int warps = threads / warp_size;
  struct Shared {
    Index next[warps][SortPass::digits];
  };

  SortPass job;

  /// The lanes among `active` whose digit is this lane's.
  VERLA_DEVICE static unsigned peers_of(const Group& group, int digit, unsigned active) {
    VERLA_UNROLL
    for (int bit = 0; bit < SortPass::digit_bits; ++bit) {
      const bool set = (digit >> bit & 1) != 0;
      const unsigned lanes = group.ballot(set);
      active &= set ? lanes : ~lanes;
    }
    return active;
  }

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const Index run = group.index() * warps + warp_of(group);
    if (run >= job.runs()) return;
    const int lane = lane_of(group);
    Index* const next = shared.next[warp_of(group)];
    Index* const counts = job.counts + run;
    for (int d = lane; d < SortPass::digits; d += warp_size) next[d] = job.counting ? 0 : counts[d * job.runs()];

    const Index stop = lesser(job.size, (run + 1) * SortPass::run);
    for (Index k = run * SortPass::run + lane; k - lane < stop; k += warp_size) {
      const int digit = k < stop ? job.digit(k) : 0;
      const unsigned peers = peers_of(group, digit, group.ballot(k < stop));
      const int earlier = count_bits(peers & lanes_below(lane));
      group.sync_warp();  // publishes the counters
      const Index first = next[digit];
      group.sync_warp();  // every lane has read them
      if (k < stop && earlier == 0) next[digit] = first + count_bits(peers);
      if (k < stop && !job.counting) job.move(k, first + earlier);
    }
    if (!job.counting) return;
    group.sync_warp();  // publishes the last counts
    for (int d = lane; d < SortPass::digits; d += warp_size) counts[d * job.runs()] = next[d];
  }
};

void sort_pass(Stream& stream, const SortPass& job) {
  launch(stream, divide_up(job.runs(), SortRun::warps), SortRun{job});
}

}  // namespace

void provide_sparse_structure(Stream& stream) {
  stream.provide(prefix_sum);
  stream.provide(sort_pass);
  StructureTests::for_each([&]<class Test>() { stream.provide(find_first<Test>); });
  StructureRules::for_each([&]<class Rule>() { stream.provide(for_each_item<Rule>); });
}

}  // namespace verla::detail::gpu
