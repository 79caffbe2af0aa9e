#include "sparse/segments.hpp"

#include <utility>

namespace verla::detail::sparse {
namespace {

Index strips_of(const TileLevel& level) { return level.tiles() * (tile_length / strip_length); }

void describe(Stream& stream, const TileLevel& level, const Index* stops, const Index* count) {
  for_each(stream, level.tiles() + 1, DescribeTile{level.firsts, stops, count});
  for_each(stream, strips_of(level), DescribeStrip{level, stops});
}

}  // namespace

Indices carve_indices(Scratch& scratch, Index size, Index extent) {
  if (std::in_range<std::int32_t>(extent)) return {scratch.array<std::int32_t>(size), false};
  return {scratch.array<Index>(size), true};
}

PrefixSum carve_prefix_sum(Scratch& scratch, Index size) {
  return {scratch.array<Index>(size), size, scratch.array<Index>(PrefixSum::workspace_size(size))};
}

Segments single_segment(Index entries) {
  Segments segments{.entries = entries};
  Index items = entries;
  do {
    segments.levels[segments.depth++].items = items;
    items = divide_up(items, tile_length);
  } while (items > 1);
  return segments;
}

Segments carve_segments(Scratch& scratch, Index entries, Index capacity, bool with_lines) {
  Segments segments = single_segment(entries);
  segments.stops = scratch.array<Index>(lesser(entries, capacity));
  if (with_lines) segments.lines = scratch.array<Index>(lesser(entries, capacity));
  for (int index = 0; index < segments.depth; ++index) {
    TileLevel& level = segments.levels[index];
    level.ends = scratch.array<std::uint16_t>(strips_of(level));
    level.firsts = scratch.array<Index>(level.tiles() + 1);
    if (index > 0) level.segments = scratch.array<Index>(level.items);
  }
  return segments;
}

Segmenter::Segmenter(Scratch& scratch, Index entries, Index candidates)
    : marks_(carve_prefix_sum(scratch, greater(candidates, divide_up(entries, tile_length)) + 1)),
      tile_stops_(scratch.array<Index>(divide_up(entries, tile_length))) {}

void Segmenter::run(Stream& stream, const Boundaries& boundaries, const Segments& segments) const {
  Index* const ranks = marks_.numbers;
  const auto rank = [&](const Boundaries& ends) {
    for_each(stream, ends.candidates + 1, MarkBoundary{ends, ranks});
    stream.run(PrefixSum{ranks, ends.candidates + 1, marks_.workspace});
  };
  rank(boundaries);
  for_each(stream, boundaries.candidates, ListSegment{boundaries, ranks, segments.stops, segments.lines});
  describe(stream, segments.levels[0], segments.stops, ranks + boundaries.candidates);

  for (int index = 1; index < segments.depth; ++index) {
    const TileLevel& below = segments.levels[index - 1];
    const TileLevel& level = segments.levels[index];
    rank({level.items, {below.firsts, true}});  // a tile holds an end if the count of ends rises across it
    for_each(stream, level.items, ListTileEnd{below, ranks, tile_stops_, level.segments});
    describe(stream, level, tile_stops_, ranks + level.items);
  }
}

}  // namespace verla::detail::sparse
