// The levels of a vector reduction (see blas/vector_jobs.hpp).
#pragma once

#include <array>

#include "blas/vector_jobs.hpp"
#include "runtime/scratch.hpp"
#include "runtime/stream.hpp"

namespace verla::detail {

template <class Total>
class ReductionTree {
 public:
  /// For `count` > 0 vectors, each cut into `runs` runs of entries.
  ReductionTree(Scratch& scratch, Index runs, Index count) {
    for (; runs > 1; runs = divide_up(runs, totals_per_run)) levels_.at(top_++) = scratch.vectors<Total>(runs, count);
    levels_.at(top_) = contiguous<Total>(nullptr, 1, count);
  }

  template <class S>
  void reduce(Stream& stream, VectorView<const S> x, VectorView<const S> y, bool conjugate_x,
              VectorView<typename Total::Result> results) const {
    stream.run(TotalEntries<Total, S>{x, y, conjugate_x, {levels_[0], results}});
    for (int level = 0; level < top_; ++level)
      stream.run(JoinTotals<Total>{levels_[level], {levels_[level + 1], results}});
  }

 private:
  static constexpr int most_levels = 8;  // enough for any length that an Index holds

  std::array<VectorView<Total>, most_levels> levels_{};
  int top_ = 0;
};

}  // namespace verla::detail
