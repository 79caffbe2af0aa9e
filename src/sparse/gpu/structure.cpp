// Rules on the structure of sparse matrices, prefix sums, and the lines of entries.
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
    if constexpr (requires(Test test) { test.indices; }) {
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

/// A warp owns a tile. Each lane counts the ends before one strip, and then neighbouring lanes write neighbouring
/// entries.
struct ExpandTile {
  ExpandLines job;

  VERLA_DEVICE void operator()(const Group& group, Index /*member*/, Index tile) const {
    const TileLevel& level = job.segments.levels[0];
    const int lane = lane_of(group);
    const Index first_end = level.first_end(tile);
    const unsigned ends = level.ends_of(tile * warp_size + lane);
    const unsigned before = sum_through_lane(group, count_bits(ends)) - count_bits(ends);
    VERLA_UNROLL
    for (int i = 0; i < strip_length; ++i) {
      const int at = i * warp_size + lane;
      const unsigned strip = group.shuffle(before << strip_length | ends, at / strip_length);
      const Index segment = first_end + (strip >> strip_length) + count_bits(strip & lanes_below(at % strip_length));
      if (tile * tile_length + at < level.items) job.lines.set(tile * tile_length + at, job.segments.line(segment));
    }
  }
};

void expand_lines(Stream& stream, const ExpandLines& job) {
  launch_warp_per_item(stream, job.segments.levels[0].tiles(), 1, ExpandTile{job});
}

}  // namespace

void provide_sparse_structure(Stream& stream) {
  stream.provide(prefix_sum);
  stream.provide(expand_lines);
  StructureTests::for_each([&]<class Test>() { stream.provide(find_first<Test>); });
  StructureRules::for_each([&]<class Rule>() { stream.provide(for_each_item<Rule>); });
}

}  // namespace verla::detail::gpu
