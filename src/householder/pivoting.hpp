// Householder QR with column pivoting: each step chooses a pivot, and applies its reflector to the other columns.
#pragma once

#include "householder/pivot_tasks.hpp"

namespace verla::detail {

/// A state with its norms and weights carved, and the rest left to the caller.
template <class T, class Memory>
VERLA_INLINE Pivoting<T> carve_pivoting(Memory& memory, Index cols, Index count) {
  return {{}, {}, {}, memory.template vectors<Real<T>>(cols, count), memory.template vectors<Real<T>>(cols, count)};
}

/// One job for the tasks Choose{state, j} and then Apply{state, j}, for each j below `steps`. A member may leave once
/// state.has_chosen(member, pivots) says that it has not chosen so many, or with none that it takes no part.
template <class Choose, class Apply>
struct AllSteps {
  decltype(Choose::state) state;
  Index steps;
  VectorView<std::uint64_t> mail = {};  ///< On a GPU, two words for each group that may run together.

  /// As many jobs.
  template <class Runner>
  VERLA_INLINE void one_by_one(Runner& runner) const {
    for (Index j = 0; j < steps; ++j) {
      runner.run(Choose{state, j});
      runner.run(Apply{state, j});
    }
  }
};

template <class T>
using PivotAll = AllSteps<ChoosePivot<T>, ApplyPivot<T>>;

}  // namespace verla::detail
