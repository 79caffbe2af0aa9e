// Cutting sorted entries into segments. The class carves its memory when made, and works when asked.
#pragma once

#include "runtime/scratch.hpp"
#include "runtime/stream.hpp"
#include "sparse/structure_jobs.hpp"

namespace verla::detail::sparse {

template <class Rule>
void for_each(Stream& stream, Index items, const Rule& rule) {
  if (items > 0) stream.run(ForEach<Rule>{items, rule});
}

/// `size` indices below `extent`, in 32 bits where they fit.
Indices carve_indices(Scratch& scratch, Index size, Index extent);

/// Room for `size` > 0 numbers and their prefix sums.
PrefixSum carve_prefix_sum(Scratch& scratch, Index size);

/// All of the entries as one segment, which needs no arrays.
Segments single_segment(Index entries);

/// The arrays of at most `capacity` segments over `entries` > 0 entries.
Segments carve_segments(Scratch& scratch, Index entries, Index capacity, bool with_lines);

/// Fills the arrays of Segments.
class Segmenter {
 public:
  Segmenter(Scratch& scratch, Index entries, Index candidates);
  void run(Stream& stream, const Boundaries& boundaries, const Segments& segments) const;

 private:
  PrefixSum marks_;
  Index* tile_stops_;
};

/// Where the device keeps the number of segments.
inline const Index* count_of(const Segments& segments) {
  return segments.levels[0].firsts + segments.levels[0].tiles();
}

}  // namespace verla::detail::sparse
