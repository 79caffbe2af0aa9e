// The product that ends a large merge of divide and conquer on a CPU, which can look at what has deflated.
#pragma once

#include "tridiagonal/jobs.hpp"

namespace verla::detail {

/// joined = diag(first half, second half)·mixing, after a merge has written that.
template <class R>
struct MixUndeflated {
  MergeBlocks<R> merge;
  MatrixView<R> joined;

  /// Smaller blocks are sooner done as one batch.
  [[nodiscard]] bool suits(const Tuning& device) const {
    return !device.gpu && device.blocks() != Blocks::other && merge.halves.order >= device.size(384, 8);
  }
};

}  // namespace verla::detail
