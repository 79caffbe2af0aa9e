#include "sparse/folds.hpp"

namespace verla::detail::sparse {
namespace {

/// Columns of a product that one job takes, which bounds its workspace.
constexpr Index columns_per_job = 16;

/// Accumulators take a pass for each column, and sorting costs about as much as this many passes.
constexpr Index most_accumulated_columns = 8;

/// A matrix with too few entries for its accumulators is sorted instead, so that scratch follows the entries.
constexpr Index most_accumulator_words_per_entry = 8;

Type merged_type(const Pattern& pattern) {
  return pattern.is_canonical() ? pattern.walk.values.type : wide_type(pattern.walk.values.type);
}

template <class Byte>
BasicAnyView<Byte> columns_of(BasicAnyView<Byte> a, Index first, Index number) {
  if (a.layout.data != nullptr) a.layout.data += first * a.layout.col_stride * size_of(a.type);
  a.layout.cols = lesser(number, a.layout.cols - first);
  return a;
}

void finish_empty_lines(Stream& stream, const Results& results) {
  for_each(stream, results.output.layout.rows * results.output.layout.cols, FinishEmpty{results});
}

}  // namespace

Results stored_sums(DenseOutput output) {
  return {output, {Operation::sum, holds_integers(output.type), holds_complex(output.type)}};
}

Merge::Merge(Scratch& scratch, const Pattern& pattern, Type merged) : pattern_(pattern), merged_(merged) {
  if (pattern.is_canonical()) return;
  sorted_ = scratch.array<std::byte>(pattern.walk.values.size, size_of(pattern.walk.values.type));
  sums_ = scratch.array<std::byte>(pattern.entries(), size_of(merged));
  workspace_ = scratch.array<Partial>(FoldLines::workspace_size(pattern.duplicates, 1));
}

Walk Merge::run(Stream& stream) const {
  Walk walk = pattern_.walk;
  if (pattern_.is_canonical()) return walk;
  const Span stored = walk.values;
  for_each(stream, stored.size, GatherValue{stored.data, pattern_.order, sorted_, size_of(stored.type)});
  stream.run(FoldLines{pattern_.duplicates,
                       {},
                       {{sorted_, stored.size, stored.type}},
                       stored_sums({column_major(sums_, pattern_.entries(), 1), merged_}),
                       workspace_});
  walk.values = {sums_, pattern_.entries(), merged_};
  return walk;
}

MinorSort::MinorSort(Scratch& scratch, const Pattern& pattern, Index value_size, bool finds_offsets)
    : sort_(scratch, {pattern.entries(), pattern.width, pattern.lines, value_size, finds_offsets}) {}

SortArrays MinorSort::run(Stream& stream, const Walk& walk, const SortArrays& to) const {
  stream.run(ExpandLines{walk.segments, sort_.room_for_tags()});
  return sort_.run(stream, {walk.minor, sort_.room_for_tags(), const_cast<void*>(walk.values.data)}, to);
}

Transpose::Transpose(Scratch& scratch, const Pattern& pattern, Index value_size)
    : sort_(scratch, pattern, value_size),
      segmenter_(scratch, pattern.entries(), pattern.entries()),
      segments_(carve_segments(scratch, pattern.entries(), pattern.width, true)) {}

Walk Transpose::run(Stream& stream, const Walk& walk) const {
  const SortArrays sorted = sort_.run(stream, walk);
  segmenter_.run(stream, {segments_.entries, {}, sorted.keys}, segments_);
  return {segments_, sorted.tags, {sorted.values, segments_.entries, walk.values.type}};
}

Folder::Folder(Scratch& scratch, const Pattern& pattern, const FoldShape& shape) : pattern_(pattern), shape_(shape) {
  const Index entries = pattern.entries();
  if (entries == 0) return;
  const Type type = merged_type(pattern);
  merge_.emplace(scratch, pattern, type);
  if (shape.direction == Direction::across) {
    const bool fits = pattern.filled_lines <= SumAcross::most_terms && pattern.width <= entries;
    if (fits && shape.linear && shape.columns <= most_accumulated_columns) {
      const SumAcross job = sum_across({}, {{nullptr, 0, type}}, stored_sums({{nullptr, pattern.width}, type}));
      const Index words = job.planes() * job.plane_size();
      accumulates_ = words <= most_accumulator_words_per_entry * entries;
      if (accumulates_) {
        accumulators_ = scratch.array<std::uint64_t>(words);
        return;
      }
    }
    transpose_.emplace(scratch, pattern, size_of(type));
  }
  workspace_ =
      scratch.array<Partial>(FoldLines::workspace_size(pattern.walk.segments, lesser(shape.columns, columns_per_job)));
}

SumAcross Folder::sum_across(const Walk& walk, const Terms& terms, const Results& results) const {
  // A sum has at most one term from each line.
  const auto headroom = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(pattern_.filled_lines - 1)));
  return {walk.segments, walk.minor, terms, results, headroom, accumulators_};
}

void Folder::run(Stream& stream, Terms terms, const Results& results) const {
  if (!merge_) return finish_empty_lines(stream, results);
  Walk walk = merge_->run(stream);
  if (transpose_) walk = transpose_->run(stream, walk);
  if (shape_.direction == Direction::everything) walk.segments = single_segment(pattern_.entries());
  if (!accumulates_ && walk.segments.lines != nullptr) finish_empty_lines(stream, results);

  terms.values = walk.values;
  const Index step = accumulates_ ? 1 : columns_per_job;
  for (Index first = 0; first < shape_.columns; first += step) {
    const Terms some_terms{terms.values, terms.map, columns_of(terms.factors, first, step)};
    Results some_results = results;
    some_results.output = columns_of(results.output, first, step);
    if (accumulates_) {
      stream.run(sum_across(walk, some_terms, some_results));
    } else {
      stream.run(FoldLines{walk.segments, walk.minor, some_terms, some_results, workspace_});
    }
  }
}

Densifier::Densifier(Scratch& scratch, const Pattern& pattern) {
  if (pattern.entries() > 0) merge_.emplace(scratch, pattern, merged_type(pattern));
}

void Densifier::run(Stream& stream, DenseOutput dense) const {
  const bool by_rows = dense.layout.col_stride == 1;  // so that neighbouring items are neighbours in memory
  finish_empty_lines(stream, stored_sums({by_rows ? dense.layout.transposed() : dense.layout, dense.type}));
  if (!merge_) return;
  const Walk walk = merge_->run(stream);
  for_each(stream, walk.segments.entries, PlaceEntry{walk.segments, walk.minor, walk.values, dense});
}

}  // namespace verla::detail::sparse
