// The steps that tridiagonal/arrangement.hpp describes. They too end at once for a matrix that does not need them.
#pragma once

#include "hermitian/row_tasks.hpp"
#include "tridiagonal/arrangement.hpp"
#include "tridiagonal/jobs.hpp"

namespace verla::detail {

/// A task owns a matrix, and arranges it if it is graded.
template <class T>
struct ArrangeRows {
  using R = Real<T>;
  static constexpr bool long_tasks = true;

  HermitianInput<T> input;
  VectorView<const R> largest;
  VectorView<int> rows;  ///< For the Placements.
  Arrangement<R> arrangement;

  [[nodiscard]] TaskGrid grid() const { return {1, rows.count, largest.size * largest.size}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// Writes the arranged matrices over what LoadHermitian wrote for them.
template <class T>
struct LoadArranged {
  HermitianInput<T> input;
  const Survey<Real<T>>* surveys;
  VectorView<int> rows;  ///< For the Placements.
  MatrixView<T> matrix;

  [[nodiscard]] TaskGrid grid() const { return Lines::grid(matrix); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// A task owns a matrix, and takes the eigenvalues as they were `found` to the caller's scale and to the check's, both
/// ascending. It also takes the tridiagonal matrix to the check's scale.
template <class R>
struct ScaleBack {
  static constexpr bool long_tasks = true;

  Arrangement<R> arrangement;
  VectorView<const R> found;
  Tridiagonal<R> tridiagonal;
  VectorView<R> scaled;
  VectorView<R> values;

  [[nodiscard]] TaskGrid grid() const { return {1, found.count, Lines::most * found.size}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// c = P·c or c = Pᵀ·c for the arranged matrices.
template <class T>
struct PermuteRows {
  Arrangement<Real<T>> arrangement;
  MatrixView<T> c;
  bool transposed;

  [[nodiscard]] TaskGrid grid() const { return {divide_up(c.cols, Lines::most), c.count, Lines::most * c.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

}  // namespace verla::detail
