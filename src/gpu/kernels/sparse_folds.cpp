// Folds of the lines of a sparse matrix: one traversal, in which every warp has equally many entries.
#include "backend/sparse_fold_jobs.hpp"
#include "gpu/kernels/kernels.hpp"
#include "gpu/kernels/sparse_across.hpp"
#include "gpu/kernels/sparse_lanes.hpp"

namespace verla::detail::gpu {
namespace {

using namespace sparse;

static_assert(tile_length == warp_size * strip_length);

/// What the tiles of one level leave for the next, where item t is tails[t] followed by heads[t]. A head is the fold
/// of a tile up to its first end, or of all of it, and tails[t + 1] is the fold of what follows the last end of tile t.
template <class Value>
struct Carries {
  Value* heads = nullptr;
  Value* tails = nullptr;
  Index stride = 0;

  [[nodiscard]] VERLA_DEVICE Carries of_column(Index column) const {
    return {heads + column * stride, tails + column * stride, stride};
  }
};

/// One warp's work. Reading past `last` gives that item again, which only spoils a tail that nobody uses.
template <class Value>
struct TileTask {
  const FoldLines& job;
  Index column;
  Index first;
  int last;
  bool of_entries;
  Carries<Value> below;
};

/// Any operation, map and type, in a Partial. Each lane reads its own strip, which the cache serves.
struct AnyFold {
  using Value = Partial;
  using Stage = NoShared;

  TileTask<Value> task;
  Stage& stage;

  VERLA_DEVICE void prepare(const Group& /*group*/) const {}

  [[nodiscard]] VERLA_DEVICE Value item(int lane, int i) const {
    const Index k = task.first + lesser(lane * strip_length + i, task.last);
    return task.of_entries ? task.job.term(k, task.column) : combine(task.below.tails[k], task.below.heads[k]);
  }

  [[nodiscard]] VERLA_DEVICE Value identity() const { return task.job.results.fold.identity(); }
  [[nodiscard]] VERLA_DEVICE Value combine(const Value& a, const Value& b) const {
    return task.job.results.fold.combine(a, b);
  }
  VERLA_DEVICE static Value shuffle(const Group& group, const Value& x, int lane) {
    return {group.shuffle(x.re, lane), group.shuffle(x.im, lane), group.shuffle(x.n, lane)};
  }
  VERLA_DEVICE void finish(Index segment, const Value& total) const { task.job.finish(segment, task.column, total); }
};

/// Sums and products in the type's own arithmetic. Neighbouring lanes load neighbouring entries into shared memory,
/// with all loads in flight at once.
template <class T>
struct PlainSum {
  using Value = Summed<T>;
  using Stage = Value[tile_length + strip_length];

  TileTask<Value> task;
  Stage& stage;

  /// A gap after every 32 items keeps the lanes in different banks, both along a strip and across strips.
  [[nodiscard]] VERLA_DEVICE Value item(int lane, int i) const {
    return stage[lane * strip_length + lane * strip_length / warp_size + i];
  }

  /// In a whole tile every address is a constant away from the first.
  template <bool Whole = false, class Load>
  VERLA_DEVICE void fill(int lane, Load load) const {
    constexpr int batch = sizeof(Value) <= sizeof(double) ? strip_length : strip_length / 2;  // what registers hold
    for (int first = 0; first < strip_length; first += batch) {
      Value items[batch];
      VERLA_UNROLL
      for (int i = 0; i < batch; ++i) {
        const int at = (first + i) * warp_size;
        items[i] = load(Whole ? task.first + lane + at : task.first + lesser(at + lane, task.last));
      }
      VERLA_UNROLL
      for (int i = 0; i < batch; ++i) stage[(first + i) * (warp_size + 1) + lane] = items[i];
    }
  }

  template <class Integer>
  VERLA_DEVICE void fill_with_products(int lane) const {
    const auto* const minor = static_cast<const Integer*>(task.job.minor.data);
    const Terms& terms = task.job.terms;
    const auto* const values = static_cast<const T*>(terms.values.data);
    fill(lane, [&](Index k) {
      return terms.times_factor(load_once(values + k), load_once(minor + k) - task.job.minor.base, task.column);
    });
  }

  VERLA_DEVICE void prepare(const Group& group) const {
    const Terms& terms = task.job.terms;
    if (!task.of_entries) {
      fill(lane_of(group), [&](Index k) { return task.below.tails[k] + task.below.heads[k]; });
    } else if (!terms.has_factors() && task.last == tile_length - 1) {
      fill<true>(lane_of(group), [&](Index k) { return terms.plain_value<T>(k); });
    } else if (!terms.has_factors()) {
      fill(lane_of(group), [&](Index k) { return terms.plain_value<T>(k); });
    } else if (task.job.minor.wide) {
      fill_with_products<std::int64_t>(lane_of(group));
    } else {
      fill_with_products<std::int32_t>(lane_of(group));
    }
    group.sync_warp();  // publishes the stage
  }

  VERLA_DEVICE static Value identity() { return {}; }
  VERLA_DEVICE static Value combine(Value a, Value b) { return a + b; }
  VERLA_DEVICE static Value shuffle(const Group& group, Value x, int lane) { return group.shuffle(x, lane); }

  VERLA_DEVICE void finish(Index segment, Value total) const {
    const Results& results = task.job.results;
    const Index at = results.position(task.job.segments.line(segment), task.column);
    if (sizeof(T) == sizeof(Value) || results.output.type != task.job.terms.values.type) {
      reinterpret_cast<Value*>(results.output.layout.data)[at] = total;
    } else {
      reinterpret_cast<T*>(results.output.layout.data)[at] = narrow<T>(static_cast<Widened<T>>(total));
    }
  }
};

/// A warp owns one tile of one level for one column, and a lane one strip of it. The lane finishes the segments that
/// lie within its strip; a scan across the warp completes each strip's first; the tile's first goes up a level.
template <class Algebra>
struct FoldTile {
  using Value = typename Algebra::Value;
  static constexpr int threads = 128;
  static constexpr int warps = threads / warp_size;
  struct Shared {
    typename Algebra::Stage stages[warps];
  };

  FoldLines job;
  Level level;
  Carries<Value> below;  ///< Null at level 0.
  Carries<Value> above;  ///< Null at the top.
  Index groups;

  struct Strip {
    Value head;  ///< Up to the first end.
    Value tail;  ///< After the last.
  };

  /// Above level 0 nearly every item ends a segment, and a lane would otherwise wait for each one's number in turn.
  VERLA_DEVICE void prefetch_segments(int lane, Index first) const {
    constexpr int in_sector = 32 / sizeof(Index);
    for (int end = lane * in_sector; end < tile_length; end += warp_size * in_sector)
      prefetch(level.segments + lesser(first + end, level.items - 1));
  }

  /// `end` numbers the strip's first end.
  VERLA_DEVICE Strip fold_strip(const Algebra& algebra, int lane, unsigned ends, Index end) const {
    const unsigned later = ends & (ends - 1);
    Strip strip{algebra.identity(), algebra.identity()};
    for (int i = 0; i < strip_length; ++i) {
      strip.tail = algebra.combine(strip.tail, algebra.item(lane, i));
      if ((later >> i & 1) != 0) algebra.finish(level.segment_of(++end), strip.tail);
      if (((ends ^ later) >> i & 1) != 0) strip.head = strip.tail;
      if ((ends >> i & 1) != 0) strip.tail = algebra.identity();
    }
    return strip;
  }

  /// The same without a branch, for a strip with at most one end.
  VERLA_DEVICE static Strip split_strip(const Algebra& algebra, int lane, unsigned ends) {
    const int head_length = ends == 0 ? 0 : lowest_bit(ends) + 1;
    Strip strip{algebra.identity(), algebra.identity()};
    VERLA_UNROLL
    for (int i = 0; i < strip_length; ++i) {
      const Value item = algebra.item(lane, i);
      if (i < head_length) strip.head = algebra.combine(strip.head, item);
      if (i >= head_length) strip.tail = algebra.combine(strip.tail, item);
    }
    return strip;
  }

  /// The fold of the tails from the nearest lane in `enders`, or from lane 0, through this one.
  VERLA_DEVICE static Value scan_tails(const Group& group, const Algebra& algebra, unsigned enders, Value tail) {
    const int lane = lane_of(group);
    const int reach = lane - highest_bit((enders | 1U) & (lanes_below(lane) * 2 + 1));
    for (int distance = 1; distance < warp_size; distance *= 2) {
      const Value earlier = Algebra::shuffle(group, tail, lane_before(group, distance));
      if (distance <= reach) tail = algebra.combine(earlier, tail);
    }
    return tail;
  }

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const Index columns = job.results.output.layout.cols;
    // Groups work inwards from both ends. Where lines are sorted by length, long ones, which wait for memory, then
    // run beside short ones, which wait for their factors or their results.
    const Index place = group.index() % 2 == 0 ? group.index() / 2 : groups - 1 - group.index() / 2;
    const Index task = place * warps + warp_of(group);
    const Index tile = columns == 1 ? task : task / columns;
    const Index first = tile * tile_length;
    if (first >= level.items) return;
    const Index column = task - tile * columns;
    const int lane = lane_of(group);
    const unsigned ends = level.ends_of(tile * warp_size + lane);
    const Index ends_before = level.first_end(tile);
    if (level.segments != nullptr) prefetch_segments(lane, ends_before);

    const auto last = static_cast<int>(lesser<Index>(tile_length, level.items - first) - 1);
    const Algebra algebra{{job, column, first, last, below.heads == nullptr, below.of_column(column)},
                          shared.stages[warp_of(group)]};
    algebra.prepare(group);
    const unsigned enders = group.ballot(ends != 0);
    const bool splits = !std::is_same_v<Algebra, AnyFold> && group.ballot((ends & (ends - 1)) != 0) == 0;
    const Index end = ends_before + (splits ? count_bits(enders & lanes_below(lane))
                                            : sum_through_lane(group, count_bits(ends)) - count_bits(ends));
    const Strip strip = splits ? split_strip(algebra, lane, ends) : fold_strip(algebra, lane, ends, end);

    const Value tail = scan_tails(group, algebra, enders, strip.tail);
    const Value carried = Algebra::shuffle(group, tail, lane_before(group, 1));
    const Carries<Value> up = above.of_column(column);
    if (ends != 0) {
      const Value total = lane == 0 ? strip.head : algebra.combine(carried, strip.head);
      if (above.heads != nullptr && end == ends_before) {
        up.heads[tile] = total;
      } else {
        algebra.finish(level.segment_of(end), total);
      }
    }
    if (above.heads == nullptr || lane != warp_size - 1) return;
    if (tile == 0) up.tails[0] = algebra.identity();
    if (enders == 0) up.heads[tile] = tail;
    up.tails[tile + 1] = enders == 0 ? algebra.identity() : tail;
  }
};

template <class Algebra>
void fold_levels(Stream& stream, const FoldLines& job) {
  using Kernel = FoldTile<Algebra>;
  using Value = typename Algebra::Value;
  const Index columns = job.results.output.layout.cols;
  auto* free = reinterpret_cast<Value*>(job.workspace);
  Carries<Value> below;
  for (int index = 0; index < job.segments.depth; ++index) {
    const Level& level = job.segments.levels[index];
    const Index size = (level.tiles() + 1) * columns;
    const auto above = level.tiles() > 1 ? Carries<Value>{free, free + size, level.tiles() + 1} : Carries<Value>{};
    const Index groups = divide_up(level.tiles() * columns, Kernel::warps);
    launch(stream, groups, Kernel{job, level, below, above, groups});
    below = above;
    free += 2 * size;
  }
}

void fold_lines(Stream& stream, const FoldLines& job) {
  const bool lacks_indices = job.terms.has_factors() && job.minor.data == nullptr;
  if (!job.is_plain_sum() || lacks_indices) return fold_levels<AnyFold>(stream, job);
  with_stored(job.terms.values.type, [&]<class T>() { fold_levels<PlainSum<T>>(stream, job); });
}

void sum_across(Stream& stream, const SumAcross& job) {
  with_stored(job.terms.values.type, [&]<class T>() { sum_across_as<T>(stream, job); });
}

}  // namespace

void provide_sparse_folds(Stream& stream) {
  stream.provide(for_each_item<FinishEmpty>);
  stream.provide(fold_lines);
  stream.provide(sum_across);
}

}  // namespace verla::detail::gpu
