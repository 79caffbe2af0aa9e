// A stable radix sort of keys, each with an index and a value.
#pragma once

#include "runtime/scratch.hpp"
#include "runtime/stream.hpp"
#include "sparse/structure_jobs.hpp"

namespace verla::detail::sparse {

struct SortArrays {
  Indices keys{};
  Indices tags{};
  void* values = nullptr;
  Indices offsets{};  ///< Only of a result, in place of its keys: where each key starts, and one more.
};

struct SortShape {
  Index size;            ///< At least 1.
  Index key_extent;      ///< Keys are less than this,
  Index tag_extent;      ///< and tags than this.
  Index value_size = 0;  ///< In bytes.
  bool finds_offsets = false;
};

/// Carves its memory when made, and works when asked. Tags and values travel with their keys through every pass, which
/// takes less time than fetching them from all over memory after the last.
class KeySort {
 public:
  KeySort(Scratch& scratch, const SortShape& shape);

  /// Tags with no data are 0, 1, 2, … Returns the sorted arrays: those of `to` that have data, and else its own.
  SortArrays run(Stream& stream, SortArrays from, const SortArrays& to = {}) const;

  /// Where the caller may put the tags that it will give.
  [[nodiscard]] Indices room_for_tags() const { return buffers_[1].tags; }

 private:
  SortShape shape_;
  int passes_;
  int digit_bits_;
  SortArrays buffers_[2];
  PrefixSum counts_;
  Index* starts_;  // for FindOffsets
};

}  // namespace verla::detail::sparse
