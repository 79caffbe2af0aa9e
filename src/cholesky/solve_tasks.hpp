// The steps of cholesky/system.hpp as jobs, for systems of any size. Scratch matrices have a row stride of 1.
#pragma once

#include "cholesky/system.hpp"

namespace verla::detail {

/// A task owns a column of L̃: it sums its squares, which are NaN unless the solver's copy is right.
template <class T>
struct VerifyFactorCopy {
  EquilibratedFactor<T> factor;
  MatrixView<const T> copy;
  VectorView<Real<T>> column_squares;

  [[nodiscard]] TaskGrid grid() const { return {copy.cols, copy.count, copy.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index j) const;
};

/// A task owns a matrix.
template <class T>
struct ProfileFactor {
  EquilibratedFactor<T> factor;
  VectorView<const Real<T>> column_squares;  ///< Null if there is no check.
  FactorProfile<Real<T>>* profiles;

  [[nodiscard]] TaskGrid grid() const { return {1, factor.row_largest.count, factor.order()}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// A task owns a column, and writes its b̃ to y.
template <class T>
struct LoadRightSides {
  EquilibratedFactor<T> factor;
  const FactorProfile<Real<T>>* profiles;
  MatrixView<const T> sides;
  MatrixView<T> y;

  [[nodiscard]] TaskGrid grid() const { return {y.cols, y.count, y.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index j) const;
};

/// A task owns a column.
template <class T>
struct NormalizeSolutions {
  MatrixView<const T> y;
  MatrixView<T> normalized;

  [[nodiscard]] TaskGrid grid() const { return {y.cols, y.count, y.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index j) const;
};

/// A task owns a column: it judges y against the caller's b, and then writes x.
template <class T>
struct DeliverSolutions {
  LoadRightSides<T> system;
  MatrixView<const T> z;  ///< Null if there is no check.
  MatrixView<const T> rebuilt;
  MatrixView<T> x;
  VectorView<Real<T>> verdicts;

  [[nodiscard]] TaskGrid grid() const { return system.grid(); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index j) const;
};

/// A task owns a matrix, and writes its report.
template <class R>
struct ConcludeSystems {
  const Survey<R>* surveys;
  const FactorProfile<R>* profiles;
  VectorView<const R> verdicts;
  Index order;
  bool check;
  Report* reports;

  [[nodiscard]] TaskGrid grid() const { return {1, verdicts.count, verdicts.size}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

}  // namespace verla::detail
