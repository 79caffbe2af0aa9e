// Joins the SVDs of two neighbouring blocks of a bidiagonal matrix. See Gu and Eisenstat, A divide-and-conquer
// algorithm for the bidiagonal SVD (1995).
//
// A block withholds its last row, which reaches into the next block, unless it is the last of the matrix. So its last
// value is 0, with the last column of the identity on the left. When the row comes back, the joined block is
// diag(U₁, U₂)·(diag(d) + e·zᵀ)·diag(V₁, V₂)ᵀ, where e is that column. The squares of the middle factor's values are
// the eigenvalues of diag(d²) + z·zᵀ, so they are the roots of numerics/secular.hpp.
//
// Values are not sorted until the end: each new one takes the place of its pole.
#pragma once

#include "numerics/deflation.hpp"
#include "numerics/secular.hpp"
#include "numerics/verdict.hpp"
#include "svd/bidiagonal.hpp"

namespace verla::detail {

/// The smallest blocks, as squares that zeros pad. Each matrix has `blocks` of them.
template <class R>
struct BidiagonalLeaves {
  Bidiagonal<R> bidiagonal;
  Index order;
  Index blocks;

  VERLA_INLINE R operator()(Index member, Index i, Index j) const {
    const Index row = member % blocks * order + i;
    const Index n = bidiagonal.diagonal.size;
    if ((j != i && j != i + 1) || row >= n || (i == order - 1 && row + 1 < n)) return 0;
    return (j == i ? bidiagonal.diagonal : bidiagonal.above).member(member / blocks)[row];
  }
};

/// What a place of the middle factor needs for its vectors.
template <class R>
struct SettledPole {
  R square;
  R coupling;       ///< The z for which the roots are exact; zero for a deflated place.
  R left_coupling;  ///< That times d.
  SecularRoot<R> root;
};

template <class R>
struct MergeSummary : Deflation<R> {
  int one_sided;  ///< The first so many rotations turn only the right vectors.
};

/// Each array has an entry for each place of each block, but `summaries` one for each block.
template <class R>
struct BidiagonalMergeWork {
  R* values;
  Pole<R>* sorted;
  DeflatedProblem<R> active;  ///< Its values are squares.
  SecularRoot<R>* roots;
  SettledPole<R>* settled;
  int* descending;
  MergeSummary<R>* summaries;
};

enum class MergePhase : std::uint8_t { sort, deflate, find_roots, settle, rank, left_vectors, right_vectors };

/// The phases run in their order, `rank` only after the last merge. They are one job, because each trusts the indices
/// that the one before has written.
template <class R>
struct MergeBidiagonals {
  Bidiagonal<R> bidiagonal;
  Index order;                ///< Of a joined block. The last ones may be shorter or empty.
  Index blocks;               ///< Of each matrix.
  MatrixView<const R> edges;  ///< The first and last row of the V of each half.
  BidiagonalMergeWork<R> work;
  MergePhase phase = MergePhase::sort;

  // `rank` writes the descending values, both as they are and in the caller's scale.
  VectorView<R> scaled = {};
  VectorView<R> values = {};
  const Survey<R>* surveys = nullptr;

  /// Gets the vectors of each middle factor from `first_vector` on, padded with zeros; in order, once ranked.
  MatrixView<R> mixing = {};
  Index first_vector = 0;

  [[nodiscard]] TaskGrid grid() const {
    constexpr Index cost_of_division = 8;
    const Index items = phase == MergePhase::deflate        ? blocks
                        : phase >= MergePhase::left_vectors ? blocks * mixing.cols
                                                            : bidiagonal.diagonal.size;
    return {items, bidiagonal.diagonal.count, cost_of_division * order};
  }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

}  // namespace verla::detail
