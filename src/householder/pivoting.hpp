// Householder QR with column pivoting, one column at a time.
#pragma once

#include "householder/pivot_tasks.hpp"
#include "runtime/scratch.hpp"
#include "runtime/stream.hpp"

namespace verla::detail {

/// A state with its norms and weights carved, and the rest left to the caller.
template <class T>
Pivoting<T> carve_pivoting(Scratch& scratch, Index cols, Index count) {
  return {{}, {}, {}, scratch.vectors<Real<T>>(cols, count), scratch.vectors<Real<T>>(cols, count)};
}

template <class T>
void factor_with_pivoting(Stream& stream, const Pivoting<T>& state) {
  stream.run(StartPivoting<T>{state});
  for (Index j = 0; j < state.tau.size; ++j) {
    stream.run(ChoosePivot<T>{state, j});
    stream.run(ApplyPivot<T>{state, j});
  }
}

}  // namespace verla::detail
