// Cuppen's divide and conquer for real symmetric tridiagonal matrices: T = Z·diag(w)·Zᵀ.
//
// T is torn into 2^depth blocks of one order, and neighbours are joined level by level. Deflation goes into the
// square mixing matrix of a join, so every product has a size that is known before any number is seen.
#pragma once

#include <array>

#include "backend/eigen_jobs.hpp"
#include "backend/scratch.hpp"
#include "backend/stream.hpp"

namespace verla::detail {

template <class R>
struct DivideWork {
  int depth = 1;  ///< At least one join, because it is a join that sorts the eigenvalues.
  Index leaf_order;
  std::array<R*, 2> vectors;  ///< The levels take turns. Each stores only its diagonal blocks.
  R* mixing;
  VectorView<R> other_values;
  MergeWork<R> merge;

  DivideWork(Scratch& scratch, const Tuning& tuning, Index n, Index count);
};

/// Writes the ascending eigenvalues, and the eigenvectors to `z`, which may have any strides.
template <class R>
void divide_and_conquer(Stream& stream, const Tridiagonal<R>& t, VectorView<R> values, MatrixView<R> z,
                        Survey<R>* surveys, const DivideWork<R>& work);

}  // namespace verla::detail
