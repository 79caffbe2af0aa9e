// Cuppen's divide and conquer for real symmetric tridiagonal matrices: T = Z·diag(w)·Zᵀ.
//
// T is torn into 2^depth blocks of one order, and neighbours are merged level by level. Deflation goes into the
// mixing matrix of a merge, so on a GPU every product has a size that is known before any number is seen.
// Gu and Eisenstat (1995) keep the vectors orthogonal, by finding the coupling for which the computed roots are exact.
#pragma once

#include <array>

#include "blas/jobs.hpp"
#include "runtime/scratch.hpp"
#include "runtime/stream.hpp"
#include "tridiagonal/jobs.hpp"

namespace verla::detail {

/// joined = diag(first half, second half)·mixing, for every pair of halves.
template <class R>
void mix_halves(Stream& stream, MatrixView<const R> halves, MatrixView<R> mixing, MatrixView<R> joined) {
  for (Index side = 0; side < 2; ++side) {
    const Index first = side * halves.rows;
    const Index rows = lesser(halves.rows, mixing.rows - first);
    if (rows <= 0) break;
    MatrixView<const R> half = halves.members(side, halves.count / 2).block(0, 0, rows, rows);
    half.batch_stride *= 2;
    stream.run(Multiply<R>{plain(half), plain(mixing.block(first, 0, rows, mixing.cols)),
                           joined.block(first, 0, rows, joined.cols)});
  }
}

template <class R>
class DivideAndConquer {
 public:
  DivideAndConquer(Scratch& scratch, const Tuning& tuning, Index n, Index count);

  /// Writes the eigenvalues as MergeBlocks orders them, and returns the last merge, whose vectors are still to be
  /// formed.
  MergeBlocks<R> find_values(Stream& stream, const Tridiagonal<R>& t, VectorView<R> values,
                             const Arrangement<R>& arrangement) const;

  /// Once the values are scaled back, writes eigenvectors first, first + 1, … to `z`, which may have any strides.
  void form_vectors(Stream& stream, MergeBlocks<R> last_merge, Index first, MatrixView<R> z) const;

 private:
  int depth_ = 1;  // at least one merge, because it is a merge that sorts the eigenvalues
  Index leaf_order_;
  R* mixing_;                  // for a lower level, or for half of the last merge's vectors
  std::array<R*, 2> vectors_;  // the levels take turns, and each stores only its diagonal blocks
  VectorView<R> other_values_;
  MergeWork<R> merge_;
};

}  // namespace verla::detail
