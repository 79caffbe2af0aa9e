// Folds of the lines of a sparse matrix: one traversal, in which every warp has equally many entries.
#include "sparse/fold_jobs.hpp"
#include "sparse/gpu/across.hpp"
#include "sparse/gpu/algebras.hpp"
#include "sparse/gpu/lanes.hpp"

namespace verla::detail::gpu {
namespace {

using namespace algebras;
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

  /// Leaves `rest`, which follows the last end of a tile or is all of it, unless there is no level above.
  VERLA_DEVICE void close(Index tile, bool has_end, const Value& rest, const Value& identity) const {
    if (heads == nullptr) return;
    if (tile == 0) tails[0] = identity;
    if (!has_end) heads[tile] = rest;
    tails[tile + 1] = has_end ? rest : identity;
  }
};

/// The fold of the tails from the nearest lane in `enders`, or from lane 0, through this one.
template <class Algebra, class Value>
VERLA_DEVICE Value scan_tails(const Group& group, const Algebra& algebra, unsigned enders, Value tail) {
  const int lane = lane_of(group);
  const int reach = lane - highest_bit((enders | 1U) & (lanes_below(lane) * 2 + 1));
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const Value earlier = Algebra::shuffle(group, tail, lane_before(group, distance));
    if (distance <= reach) tail = algebra.combine(earlier, tail);
  }
  return tail;
}

/// A warp owns one tile of entries for one column, and a lane one strip of it. The lane finishes the segments that lie
/// within its strip; a scan across the warp completes each strip's first; the tile's first goes up a level.
template <class Algebra>
struct FoldTile {
  using Value = typename Algebra::Value;
  static constexpr int threads = 128;
  static constexpr int warps = threads / warp_size;
  struct Shared {
    typename Algebra::Stage stages[warps];
  };

  FoldLines job;
  Carries<Value> above;  ///< Null if there is one tile.
  Index groups;

  struct Strip {
    Value head;  ///< Up to the first end.
    Value tail;  ///< After the last.
  };

  /// `end` numbers the strip's first end.
  VERLA_DEVICE Strip fold_strip(const Algebra& algebra, int lane, unsigned ends, Index end) const {
    const unsigned later = ends & (ends - 1);
    Strip strip{algebra.identity(), algebra.identity()};
    for (int i = 0; i < strip_length; ++i) {
      strip.tail = algebra.combine(strip.tail, algebra.item(lane, i));
      if ((later >> i & 1) != 0) algebra.finish(++end, strip.tail);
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

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const TileLevel& level = job.segments.levels[0];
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

    const auto last = static_cast<int>(lesser<Index>(tile_length, level.items - first) - 1);
    const Algebra algebra{{job, column, first, last}, &shared.stages[warp_of(group)]};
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
        algebra.finish(end, total);
      }
    }
    if (lane == warp_size - 1) up.close(tile, enders != 0, tail, algebra.identity());
  }
};

/// The same for a level of carries, where there is little to do and only the latency counts. So a whole group owns a
/// tile, and a thread two items. The barrier publishes the warps' tails.
template <class Algebra>
struct FoldCarries {
  using Value = typename Algebra::Value;
  static constexpr int threads = tile_length / 2;
  struct Shared {
    Value tails[threads / warp_size];
    unsigned enders[threads / warp_size];
  };

  FoldLines job;
  TileLevel level;
  Carries<Value> below;
  Carries<Value> above;  ///< Null at the top.

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const Index tile = group.index() % level.tiles();
    const Algebra algebra{{job, group.index() / level.tiles()}};
    const Carries<Value> down = below.of_column(algebra.task.column);
    const Carries<Value> up = above.of_column(algebra.task.column);
    const int lane = lane_of(group);
    const int warp = warp_of(group);
    const int place = 2 * (warp * warp_size + lane);
    const Index ends_before = level.first_end(tile);
    const unsigned lane_ends = level.ends_of(tile * warp_size + lane);
    const auto item = [&](int i) {
      const Index k = lesser(tile * tile_length + place + i, level.items - 1);
      return algebra.combine(down.tails[k], down.heads[k]);
    };
    const Value first = item(0);
    const Value second = item(1);

    const int strip = place / strip_length;
    const unsigned ends = group.shuffle(lane_ends, strip) >> place % strip_length;
    const int rank = group.shuffle(sum_through_lane(group, count_bits(lane_ends)), strip) - count_bits(ends);
    const bool first_ends = (ends & 1U) != 0;
    const bool second_ends = (ends & 2U) != 0;
    const Index segment = first_ends || second_ends ? level.segment_of(ends_before + rank) : 0;
    if (first_ends && second_ends) algebra.finish(level.segment_of(ends_before + rank + 1), second);

    const Value both = algebra.combine(first, second);
    const unsigned enders = group.ballot(first_ends || second_ends);
    const Value tail = scan_tails(group, algebra, enders,
                                  second_ends  ? algebra.identity()
                                  : first_ends ? second
                                               : both);
    const Value from_lanes = Algebra::shuffle(group, tail, lane_before(group, 1));
    if (lane == warp_size - 1) {
      shared.tails[warp] = tail;
      shared.enders[warp] = enders;
    }
    group.sync();

    Value carried = algebra.identity();
    for (int earlier = 0; earlier < warp; ++earlier)
      carried = algebra.combine(shared.enders[earlier] != 0 ? algebra.identity() : carried, shared.tails[earlier]);
    if (place == tile_length - 2) {
      up.close(tile, rank > 0 || enders != 0, enders != 0 ? tail : algebra.combine(carried, tail), algebra.identity());
    }
    if (!first_ends && !second_ends) return;
    if (lane > 0) carried = (enders & lanes_below(lane)) != 0 ? from_lanes : algebra.combine(carried, from_lanes);
    const Value total = algebra.combine(carried, first_ends ? first : both);
    if (up.heads != nullptr && rank == 0) {
      up.heads[tile] = total;
    } else {
      algebra.finish(segment, total);
    }
  }
};

template <class Algebra>
void fold_levels(Stream& stream, const FoldLines& job) {
  using Value = typename Algebra::Value;
  const Index columns = job.results.output.layout.cols;
  auto* free = reinterpret_cast<Value*>(job.workspace);
  Carries<Value> below;
  for (int index = 0; index < job.segments.depth; ++index) {
    const TileLevel& level = job.segments.levels[index];
    const Index size = (level.tiles() + 1) * columns;
    const auto above = level.tiles() > 1 ? Carries<Value>{free, free + size, level.tiles() + 1} : Carries<Value>{};
    if (index == 0) {
      const Index groups = divide_up(level.tiles() * columns, FoldTile<Algebra>::warps);
      launch(stream, groups, FoldTile<Algebra>{job, above, groups});
    } else {
      launch(stream, level.tiles() * columns, FoldCarries<Algebra>{job, level, below, above});
    }
    below = above;
    free += 2 * size;
  }
}

void fold_lines(Stream& stream, const FoldLines& job) {
  if (job.is_narrow_norm()) return fold_levels<NarrowNorm>(stream, job);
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
