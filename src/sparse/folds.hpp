// Reductions and products of a validated matrix. Each class carves its scratch when made, and works when asked.
#pragma once

#include <optional>

#include "sparse/fold_jobs.hpp"
#include "sparse/segments.hpp"
#include "sparse/sort.hpp"

namespace verla::detail::sparse {

/// Distinct entries, sorted by line and then by minor index.
struct Walk {
  Segments segments;
  Indices minor;
  Span values;
};

/// What calls need of a matrix. It owns nothing, so queued work can hold a copy.
struct Pattern {
  bool by_rows = true;  ///< Whether the lines are rows.
  Index lines = 0;
  Index width = 0;         ///< The length of a line.
  Index filled_lines = 0;  ///< Those that are not empty.
  Walk walk;               ///< Its values are the stored ones.

  // Only if the stored entries are not canonical:
  Indices order;        ///< Their positions, sorted.
  Segments duplicates;  ///< Which of those are one element.

  [[nodiscard]] Index entries() const { return walk.segments.entries; }
  [[nodiscard]] bool is_canonical() const { return duplicates.entries == 0; }
};

/// The walk of a pattern with entries, with the duplicates added into values of type `merged`.
class Merge {
 public:
  Merge(Scratch& scratch, const Pattern& pattern, Type merged);
  Walk run(Stream& stream) const;

 private:
  const Pattern& pattern_;
  Type merged_;
  std::byte* sorted_ = nullptr;
  std::byte* sums_ = nullptr;
  Partial* workspace_ = nullptr;
};

/// Sorts the entries of a pattern, which has some, by their minor index. Their lines are the tags.
class MinorSort {
 public:
  MinorSort(Scratch& scratch, const Pattern& pattern, Index value_size, bool finds_offsets = false);
  SortArrays run(Stream& stream, const Walk& walk, const SortArrays& to = {}) const;

 private:
  KeySort sort_;
};

/// The walk of the transpose of a pattern with entries, for values of `value_size` bytes.
class Transpose {
 public:
  Transpose(Scratch& scratch, const Pattern& pattern, Index value_size);
  Walk run(Stream& stream, const Walk& walk) const;

 private:
  MinorSort sort_;
  Segmenter segmenter_;
  Segments segments_;
};

/// What has one result: each line, each minor index, or the whole matrix.
enum class Direction : std::uint8_t { along, across, everything };

/// A reduction or a product, as far as its scratch depends on it.
struct FoldShape {
  Direction direction;
  Index columns;
  bool linear;  ///< Whether the results are sums, or means, of plain terms.
};

class Folder {
 public:
  Folder(Scratch& scratch, const Pattern& pattern, const FoldShape& shape);

  /// `terms` lacks its values, which come from the pattern.
  void run(Stream& stream, Terms terms, const Results& results) const;

 private:
  [[nodiscard]] SumAcross sum_across(const Walk& walk, const Terms& terms, const Results& results) const;

  const Pattern& pattern_;
  FoldShape shape_;
  std::optional<Merge> merge_;
  std::optional<Transpose> transpose_;
  bool accumulates_ = false;
  std::uint64_t* accumulators_ = nullptr;
  Partial* workspace_ = nullptr;
};

/// Writes all of `dense`, whose rows are the lines.
class Densifier {
 public:
  Densifier(Scratch& scratch, const Pattern& pattern);
  void run(Stream& stream, DenseOutput dense) const;

 private:
  std::optional<Merge> merge_;
};

/// Results that are the sums of the stored terms alone.
Results stored_sums(DenseOutput output);

}  // namespace verla::detail::sparse
