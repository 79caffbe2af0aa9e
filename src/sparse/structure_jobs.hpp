// Jobs on the structure of sparse matrices. Most are a rule for one item, written here once for all back ends.
#pragma once

#include <bit>

#include "numerics/fold.hpp"
#include "verla/report.hpp"

namespace verla::detail::sparse {

/// 32- or 64-bit indices, which read and write as if they counted from 0. With no data they are all 0.
struct Indices {
  void* data = nullptr;
  bool wide = false;
  int base = 0;

  [[nodiscard]] VERLA_INLINE Index stored(Index i) const {
    return wide ? static_cast<const Index*>(data)[i] : static_cast<const std::int32_t*>(data)[i];
  }
  VERLA_INLINE Index operator[](Index i) const { return data == nullptr ? 0 : stored(i) - base; }
  VERLA_INLINE void set(Index i, Index value) const {
    if (wide) {
      static_cast<Index*>(data)[i] = value + base;
    } else {
      static_cast<std::int32_t*>(data)[i] = static_cast<std::int32_t>(value + base);
    }
  }
};

/// The number of the ascending `values` that are at most `bound`, given that it is in [low, high].
template <class Array>
VERLA_INLINE Index count_at_most(const Array& values, Index low, Index high, Index bound) {
  while (low < high) {
    const Index middle = low + (high - low) / 2;
    if (values[middle] <= bound) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/// Work is dealt in tiles of equally many entries, whatever the lengths of the lines. A tile is 32 strips.
inline constexpr int strip_length = 16;
inline constexpr int tile_length = 32 * strip_length;

/// The items of level 0 are the entries, and those of each further level are the tiles of the one below, up to a
/// level of one tile. An item of a further level ends a segment if the tile holds an end: the first that it holds.
struct TileLevel {
  Index items = 0;
  std::uint16_t* ends = nullptr;  ///< For each strip, a bit for each item that ends a segment.
  Index* firsts = nullptr;        ///< For each tile, and one more, the number of ends before it.
  Index* segments = nullptr;      ///< For each end, its segment. Null at level 0, where they are numbered alike.

  [[nodiscard]] VERLA_INLINE Index tiles() const { return divide_up(items, tile_length); }
  [[nodiscard]] VERLA_INLINE Index segment_of(Index end) const { return segments == nullptr ? end : segments[end]; }
  [[nodiscard]] VERLA_INLINE Index first_end(Index tile) const { return firsts == nullptr ? 0 : firsts[tile]; }
  [[nodiscard]] VERLA_INLINE unsigned ends_of(Index strip) const {
    if (ends != nullptr) return ends[strip];
    return strip == (items - 1) / strip_length ? 1U << static_cast<unsigned>((items - 1) % strip_length) : 0;
  }
};

/// Consecutive entries, cut into segments: one for each line that is not empty. With no arrays, one segment.
struct Segments {
  static constexpr int most_levels = 7;  // for 2⁶³ entries

  Index entries = 0;
  Index* stops = nullptr;  ///< For each segment, one past its last entry.
  Index* lines = nullptr;  ///< For each segment, its line. Null if no line is empty.
  int depth = 0;
  TileLevel levels[most_levels]{};

  [[nodiscard]] VERLA_INLINE Index line(Index segment) const { return lines == nullptr ? segment : lines[segment]; }
  [[nodiscard]] VERLA_INLINE Index stop(Index segment) const { return stops == nullptr ? entries : stops[segment]; }
  [[nodiscard]] VERLA_INLINE Index start(Index segment) const { return segment == 0 ? 0 : stops[segment - 1]; }
  [[nodiscard]] VERLA_INLINE Index line_of_entry(Index k) const {
    const Index* const firsts = levels[0].firsts + k / tile_length;
    return line(count_at_most(stops, firsts[0], firsts[1], k));
  }
};

/// Runs rule(i) for each i < items, in any order.
template <class Rule>
struct ForEach {
  Index items;
  Rule rule;
};

/// Raises *found to items − i for the first i with test(i).
template <class Test>
struct FindFirst {
  Index items;
  Test test;
  std::uint64_t* found;
};

/// Replaces each number by the sum of those before it.
struct PrefixSum {
  static constexpr Index run = 256;
  static constexpr Index workspace_size(Index size) { return 2 * divide_up(size, run); }  // bounds n/run + n/run² + …

  Index* numbers;
  Index size;
  Index* workspace;
};

/// An index outside [0, extent).
struct IsOutOfRange {
  Indices indices;
  Index extent;

  VERLA_INLINE bool operator()(Index k) const {
    return static_cast<std::uint64_t>(indices.stored(k)) - indices.base >= static_cast<std::uint64_t>(extent);
  }
};

/// An offset that does not start at 0, is less than the one before, or does not end at `entries`.
struct IsBadOffset {
  Indices offsets;
  Index lines;
  Index entries;

  VERLA_INLINE bool operator()(Index i) const {
    const Index offset = offsets.stored(i);
    if (i == 0 ? offset != offsets.base : offset < offsets.stored(i - 1)) return true;
    return i == lines && offset != entries + offsets.base;
  }
};

/// An entry that does not come strictly before the next.
struct IsOutOfOrder {
  Indices major;
  Indices minor;

  VERLA_INLINE bool operator()(Index k) const {
    return major[k] > major[k + 1] || (major[k] == major[k + 1] && minor[k] >= minor[k + 1]);
  }
};

/// The same for compressed lines, which `ends` tells apart; or either of the two is out of range.
struct IsBadPairInLine {
  const std::uint16_t* ends;
  Indices indices;
  Index extent;

  VERLA_INLINE bool operator()(Index k) const {
    const auto at = static_cast<std::uint64_t>(k);
    const bool goes_on = (ends[at / strip_length] >> at % strip_length & 1) == 0;
    const bool rises = indices.stored(k) < indices.stored(k + 1);
    const IsOutOfRange is_outside{indices, extent};
    const bool outside = is_outside(k);
    const bool next_outside = is_outside(k + 1);
    return (goes_on && !rises) || outside || next_outside;
  }
};

/// Where segments end: after each line of `offsets` that is not empty, or, without offsets, at each change of keys.
struct Boundaries {
  Index candidates;  ///< Lines, or entries.
  Indices offsets;
  Indices major{};
  Indices minor{};

  [[nodiscard]] VERLA_INLINE bool ends_at(Index i) const {
    if (offsets.data != nullptr) return offsets[i + 1] > offsets[i];
    return i + 1 == candidates || major[i] != major[i + 1] || minor[i] != minor[i + 1];
  }
};

/// For one more item than there are candidates, so that a PrefixSum leaves the number of segments last.
struct MarkBoundary {
  Boundaries boundaries;
  Index* marks;

  VERLA_INLINE void operator()(Index i) const { marks[i] = i < boundaries.candidates && boundaries.ends_at(i) ? 1 : 0; }
};

/// Lists the segments, given the prefix sums of the marks.
struct ListSegment {
  Boundaries boundaries;
  const Index* ranks;
  Index* stops;
  Index* lines;  ///< May be null.

  VERLA_INLINE void operator()(Index i) const {
    if (ranks[i + 1] == ranks[i]) return;
    const bool compressed = boundaries.offsets.data != nullptr;
    stops[ranks[i]] = compressed ? boundaries.offsets[i + 1] : i + 1;
    if (lines != nullptr) lines[ranks[i]] = compressed ? i : boundaries.major[i];
  }
};

/// Lists the ends of the level above `below`, given the prefix sums of the marks of its tiles.
struct ListTileEnd {
  TileLevel below;
  const Index* ranks;
  Index* stops;
  Index* segments;

  VERLA_INLINE void operator()(Index tile) const {
    if (ranks[tile + 1] == ranks[tile]) return;
    stops[ranks[tile]] = tile + 1;
    segments[ranks[tile]] = below.segment_of(below.firsts[tile]);
  }
};

/// Fills a level's `firsts` from its *count stops. For every tile, and one more.
struct DescribeTile {
  Index* firsts;
  const Index* stops;
  const Index* count;

  VERLA_INLINE void operator()(Index tile) const { firsts[tile] = count_at_most(stops, 0, *count, tile * tile_length); }
};

/// Then fills its `ends`. For every strip of its tiles.
struct DescribeStrip {
  TileLevel level;
  const Index* stops;

  VERLA_INLINE void operator()(Index strip) const {
    const Index first = strip * strip_length;
    const Index count = level.firsts[first / tile_length + 1];
    Index end = count_at_most(stops, level.firsts[first / tile_length], count, first);
    unsigned bits = 0;
    for (; end < count && stops[end] <= first + strip_length; ++end) bits |= 1U << (stops[end] - 1 - first);
    level.ends[strip] = static_cast<std::uint16_t>(bits);
  }
};

/// Writes the line of each entry. There is at least one.
struct ExpandLines {
  Segments segments;
  Indices lines;
};

/// The offset of each line, and one more, from *count segments.
struct CompressLine {
  Segments segments;
  const Index* count;
  Indices offsets;

  VERLA_INLINE void operator()(Index line) const {
    const Index before = segments.lines == nullptr ? line : count_at_most(segments.lines, 0, *count, line - 1);
    offsets.set(line, segments.start(before));
  }
};

/// For keys that ascend in their lowest `bits`: where those first reach each number.
struct FindStart {
  Indices keys;
  Index size;
  int bits;
  Index* starts;

  VERLA_INLINE Index operator[](Index k) const { return keys[k] & ((Index{1} << bits) - 1); }
  VERLA_INLINE void operator()(Index low) const { starts[low] = count_at_most(*this, 0, size, low - 1); }
};

/// to[k] = from[order[k]], or from[k] if the order has no data.
struct GatherIndex {
  Indices from;
  Indices order;
  Indices to;

  VERLA_INLINE void operator()(Index k) const { to.set(k, from[order.data == nullptr ? k : order[k]]); }
};

/// Copies one element of `bytes` bytes, which is aligned as its real part is.
VERLA_INLINE void copy_element(const void* from, Index i, void* to, Index j, Index bytes) {
  const auto* const source = static_cast<const std::byte*>(from) + i * bytes;
  auto* const target = static_cast<std::byte*>(to) + j * bytes;
  if (bytes == 2) {
    memcpy(__builtin_assume_aligned(target, 2), __builtin_assume_aligned(source, 2), 2);
    return;
  }
  for (Index at = 0; at < bytes; at += 4) {
    memcpy(__builtin_assume_aligned(target + at, 4), __builtin_assume_aligned(source + at, 4), 4);
  }
}

struct GatherValue {
  const void* from;
  Indices order;
  void* to;
  Index bytes;

  VERLA_INLINE void operator()(Index k) const { copy_element(from, order[k], to, k, bytes); }
};

/// Writes an entry into a dense matrix whose rows are the lines.
struct PlaceEntry {
  Segments segments;
  Indices minor;
  Span values;
  DenseOutput dense;

  VERLA_INLINE void operator()(Index k) const {
    const Index at = segments.line_of_entry(k) * dense.layout.row_stride + minor[k] * dense.layout.col_stride;
    with_stored(dense.type, StorePartial{dense.layout.data, at, with_stored(values.type, LoadPartial{values.data, k})});
  }
};

/// Fails the report if a number does not fit in int32. All items that write to it write the same.
struct FlagBeyondInt32 {
  const Index* numbers;
  Report* report;

  VERLA_INLINE void operator()(Index k) const {
    if (numbers[k] < INT32_MIN || numbers[k] > INT32_MAX) report->status = Status::out_of_range;
  }
};

/// Elements count along the rows of `dense`. With no `values` it marks those that are not zero, and one more item with
/// 0; with them it lists those elements, given the prefix sums of the marks.
struct ExtractEntry {
  DenseInput dense;
  Index* marks;
  Indices rows{};
  Indices cols{};
  void* values = nullptr;

  VERLA_INLINE void operator()(Index element) const {
    const Index i = element / dense.layout.cols;
    const Index j = element % dense.layout.cols;
    const Index at = i * dense.layout.row_stride + j * dense.layout.col_stride;
    const Partial x = i < dense.layout.rows ? with_stored(dense.type, LoadPartial{dense.layout.data, at}) : Partial{};
    const bool present = x.re != 0 || x.im != 0;
    if (values == nullptr) {
      marks[element] = present ? 1 : 0;
    } else if (present) {
      rows.set(marks[element], i);
      cols.set(marks[element], j);
      with_stored(dense.type, StorePartial{values, marks[element], x});
    }
  }
};

template <class... Rules>
struct RuleList {
  template <class Visitor>
  static void for_each(Visitor visit) {
    (visit.template operator()<Rules>(), ...);
  }
};

using StructureTests = RuleList<IsOutOfRange, IsBadOffset, IsOutOfOrder, IsBadPairInLine>;
using StructureRules = RuleList<MarkBoundary, ListSegment, ListTileEnd, DescribeTile, DescribeStrip, CompressLine,
                                FindStart, GatherIndex, GatherValue, PlaceEntry, ExtractEntry, FlagBeyondInt32>;

}  // namespace verla::detail::sparse
