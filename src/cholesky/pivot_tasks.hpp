// The steps of Cholesky's method with diagonal pivoting, which cholesky/pivoted.cpp describes.
#pragma once

#include "cholesky/scales.hpp"

namespace verla::detail {

template <class T>
struct DiagonalPivoting {
  using R = Real<T>;

  MatrixView<T> a;  ///< Its lower triangle becomes the first columns of L̃, and after the rank the remainder S̃.
  VectorView<Index> pivots;
  VectorView<Index> ranks;  ///< n, until no pivot is left.
  VectorView<R> remaining;  ///< The diagonal of S̃, which is kept up to date within a panel too.
  const Survey<R>* surveys;
  R tolerance;

  /// This share of the largest entry of Ã.
  [[nodiscard]] VERLA_INLINE R share_of_largest(Index b, R share) const {
    const R scale = root_scale(surveys[b].largest);
    return share * PairScaling<R>{scale, scale}.apply(surveys[b].largest);
  }
};

/// A task owns a matrix, and finishes the panel.cols columns from `first` on. `panel` gets what they take from the rest
/// of the matrix: their rows below the panel, or zeros for those after the rank.
template <class T>
struct FactorPivotedPanel {
  static constexpr bool long_tasks = true;

  DiagonalPivoting<T> state;
  Index first;
  MatrixView<T> panel;

  [[nodiscard]] TaskGrid grid() const { return {1, state.a.count, state.a.rows * panel.cols}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;

 private:
  /// Brings the largest pivot to (j, j) and returns its root, or returns zero if it is within the tolerance.
  template <class Crew>
  [[nodiscard]] VERLA_INLINE Real<T> choose_pivot(const Crew& crew, Index b, Index j) const;

  /// Takes the panel's columns before `end` from column j, and unless `root` is zero divides by it.
  template <class Crew>
  VERLA_INLINE void finish_column(const Crew& crew, Index b, Index j, Index end, Real<T> root) const;
};

/// A task owns a column. One of L̃ is cleared, which leaves S̃ alone in the matrix. One of S̃ is `indefinite`, 1 and not
/// 0, if it is beyond the tolerance or its diagonal entry is negative, by more than `rounding`.
template <class T>
struct JudgeRemainder {
  DiagonalPivoting<T> state;
  Real<T> rounding;
  VectorView<Real<T>> indefinite;

  [[nodiscard]] TaskGrid grid() const { return {state.a.cols, state.a.count, state.a.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index j) const;
};

}  // namespace verla::detail
