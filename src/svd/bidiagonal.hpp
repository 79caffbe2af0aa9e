// The jobs of the reduction of a band to bidiagonal form. See Großer and Lang, Efficient parallel reduction to
// bidiagonal form (1999).
#pragma once

#include "runtime/task.hpp"
#include "tridiagonal/band_jobs.hpp"

namespace verla::detail {

/// Both vectors have n contiguous entries. above[i] is entry (i, i + 1), and its last is zero.
template <class R>
struct Bidiagonal {
  VectorView<R> diagonal;
  VectorView<R> above;
};

/// A matrix with band_width diagonals above the main one, with room for bulges on both sides, and band_width columns
/// of zeros after it.
template <class T>
struct UpperBand {
  static constexpr Index diagonal_row = Index{2} * band_width;
  static constexpr Index height = Index{3} * band_width;

  MatrixView<T> columns;

  /// The square of matrix b that starts at entry (i, j).
  [[nodiscard]] VERLA_INLINE MatrixView<T> square(Index b, Index i, Index j) const {
    return {&columns.member(b)(diagonal_row + i - j, j), band_width, band_width, 1, columns.col_stride - 1};
  }
};

/// The entries of an UpperBand, from the triangles that the panels of both sides have left side by side.
template <class T>
struct BandOfTriangles {
  MatrixView<const T> left;
  MatrixView<const T> right;

  VERLA_INLINE T operator()(Index b, Index at, Index j) const {
    const Index i = j + at - UpperBand<T>::diagonal_row;
    if (i < 0 || i > j || j > i + band_width || j >= left.cols) return {};
    return i / band_width == j / band_width ? left.member(b)(i % band_width, j) : right.member(b)(j % band_width, i);
  }
};

/// Makes band = L·B·Rᵀ with B real and bidiagonal, and destroys the band. Its first entry must be real.
///
/// A step of a sweep works on a diagonal square and the square above it, which in the first step is just the sweep's
/// row. It applies the last reflector of L to the upper square, and clears that square's first row with the next of R.
/// It applies this one to the diagonal square too, and clears that square's first column with the next of L. So step k
/// may start when the sweep before has done step k + 1.
template <class T>
struct ChaseToBidiagonal {
  UpperBand<T> band;
  ChaseReflectors<T> left;
  ChaseReflectors<T> right;
  Bidiagonal<Real<T>> bidiagonal;      ///< What is above the diagonal starts as zero,
  VectorView<std::uint32_t> progress;  ///< as do these n + 1 words.
};

/// ApplyChase one reflector at a time, in the precision of T. A task owns a column.
template <class T>
struct ReflectChase {
  ChaseReflectors<T> reflectors;
  MatrixView<T> c;
  bool adjoint;

  [[nodiscard]] TaskGrid grid() const { return {c.cols, c.count, c.rows * c.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index column) const;
};

}  // namespace verla::detail
