// The secular equation of a merge, for callers who share its work.
#pragma once

#include "tridiagonal/jobs.hpp"

namespace verla::detail {

enum class MergeStep : std::uint8_t { roots, couplings };

/// What MergeBlocks does before it writes vectors, in two steps. Each finds one of so many parts of work.roots or of
/// work.row_couplings, and leaves zeros in the rest. The second needs all roots. The CPU alone has it.
template <class R>
struct MergePart {
  MergeBlocks<R> merge;
  MergeStep step;
  Index part = 0;
  Index parts = 1;
};

}  // namespace verla::detail
