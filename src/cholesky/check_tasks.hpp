// The first and last steps of the check that cholesky/check.hpp describes.
#pragma once

#include "cholesky/scales.hpp"

namespace verla::detail {

/// What the check keeps of A, which may then be overwritten.
template <class T>
struct WeightedProbes {
  using R = Real<T>;

  MatrixView<T> z;         ///< Z = D·X
  VectorView<R> weights;   ///< D, worked out afresh.
  VectorView<R> diagonal;  ///< That of Ã.
  Survey<R>* halving;      ///< Its `largest` is 2 where the sum of the two triangles could overflow, and otherwise 1.
  MatrixView<T> product;   ///< A·Z, divided by that.
};

/// Writes all but the product.
template <class T>
struct WeighProbes {
  RowScale<T> scale;
  MatrixView<const T> x;
  WeightedProbes<T> to;

  [[nodiscard]] TaskGrid grid() const { return Run::grid(to.z); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// What pivoting adds to the evidence. Without it, all is null.
template <class T>
struct PivotEvidence {
  VectorView<const Index> pivots;
  VectorView<Index> ranks;               ///< A failure makes it −1.
  VectorView<const Real<T>> indefinite;  ///< From JudgeRemainder.
  MatrixView<const T> remainder;         ///< S̃·Pᵀ·Z
  VectorView<Index> places;              ///< Room for the inverse of the permutation.
  VectorView<const Real<T>> disorder;    ///< From InspectPivotOrder.
};

/// A task owns a matrix, and writes its report.
template <class T>
struct ConcludeCholesky {
  using R = Real<T>;
  static constexpr bool long_tasks = true;

  const Survey<R>* surveys;
  StoredFactor<T> factor;
  WeightedProbes<T> probes;
  MatrixView<const T> rebuilt;  ///< L·Lᴴ·Pᵀ·Z
  bool check;
  Report* reports;
  const Index* breakdowns = nullptr;          ///< From factor_cholesky.
  const Survey<R>* other_triangle = nullptr;  ///< Of a factor from elsewhere, which must have only zeros there.
  PivotEvidence<T> pivoting = {};

  [[nodiscard]] TaskGrid grid() const { return {1, rebuilt.count, rebuilt.rows * rebuilt.cols}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;

 private:
  [[nodiscard]] VERLA_INLINE bool is_pivoted() const { return pivoting.ranks.data != nullptr; }
  [[nodiscard]] VERLA_INLINE Index rank(Index b) const {
    return is_pivoted() ? pivoting.ranks.member(b)[0] : rebuilt.rows;
  }

  /// The report, if it does not depend on the check; otherwise `unchecked`.
  template <class Crew>
  [[nodiscard]] VERLA_INLINE Report early(const Crew& crew, Index b) const;

  /// Whether the pivots are a permutation in the right order, and the factor is triangular with as many positive pivots
  /// as its rank.
  template <class Crew>
  [[nodiscard]] VERLA_INLINE bool is_well_formed(const Crew& crew, Index b) const;

  template <class Crew>
  [[nodiscard]] VERLA_INLINE Measurement<R> measure(const Crew& crew, Index b) const;
};

}  // namespace verla::detail
