// The small steps of the routines that multiply the factors of an SVD together again.
#pragma once

#include "numerics/scaling.hpp"
#include "numerics/verdict.hpp"
#include "runtime/task.hpp"

namespace verla::detail {

/// A value counts as zero unless it exceeds both `absolute`, and `relative` times the largest.
template <class R>
struct CutSpectrum {
  VectorView<const R> values;
  R relative = 0;
  R absolute = 0;

  [[nodiscard]] VERLA_INLINE bool keeps(Index b, Index i) const {
    const VectorView<const R> s = values.member(b);
    return s[i] > greater(absolute, relative * s[0]);
  }
};

/// Σ·x, or Σ⁺·x, for x or its conjugate.
template <class T>
struct WeightedRows {
  MatrixView<const T> x;
  bool conjugated;
  CutSpectrum<Real<T>> spectrum;
  bool inverted;

  VERLA_INLINE T operator()(Index b, Index i, Index j) const {
    if (!spectrum.keeps(b, i)) return {};
    const T entry = conjugate_if(conjugated, x.member(b)(i, j));
    const Real<T> value = spectrum.values.member(b)[i];
    return inverted ? entry / value : entry * value;
  }
};

/// Each column of x over the power of two of its size. A size is taken as large enough to hide the rounding of
/// subnormal numbers, unless all are smaller.
template <class T>
struct LevelledColumns {
  using R = Real<T>;

  MatrixView<const T> x;
  VectorView<const R> sizes;
  const Survey<R>* surveys;

  VERLA_INLINE T operator()(Index b, Index i, Index j) const {
    const R least = lesser(surveys[b].largest, smallest_normal<R> / epsilon<R>);
    return Scaling<R>(greater(sizes.member(b)[j], least)).apply(x.member(b)(i, j));
  }
};

/// Makes a matrix Hermitian, from its lower triangle.
template <class T>
struct MirrorLower {
  MatrixView<T> a;

  [[nodiscard]] TaskGrid grid() const { return Run::grid(a); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// The norm of each column, whatever its scale. A task owns a column.
template <class T>
struct ColumnLengths {
  static constexpr bool long_tasks = true;

  MatrixView<const T> a;
  VectorView<Real<T>> lengths;

  [[nodiscard]] TaskGrid grid() const { return {a.cols, a.count, a.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index column) const;
};

/// Makes a column's length infinite if Σ⁺·y has lost so much to underflow that it no longer gives y back. A task owns a
/// column.
template <class T>
struct MarkUnderflow {
  MatrixView<const T> y;
  MatrixView<const T> divided;
  CutSpectrum<Real<T>> spectrum;
  VectorView<Real<T>> lengths;

  [[nodiscard]] TaskGrid grid() const { return {y.cols, y.count, y.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index column) const;
};

/// What a step of a routine has reported.
template <class R>
struct StepReports {
  const Report* reports = nullptr;
  /// Of its input, if that is no input of the routine. What is not finite there is an overflow, or a fault.
  const Survey<R>* computed = nullptr;
};

/// Writes each report: that of the first step that failed, or the largest figures. A task owns a matrix.
template <class R>
struct ConcludeSteps {
  static constexpr int most_steps = 3;

  StepReports<R> steps[most_steps];
  CutSpectrum<R> spectrum;
  Report* reports;
  VectorView<Index> ranks = {};      ///< If not null, they get the number of values that are kept, or −1.
  VectorView<const R> lengths = {};  ///< These must be finite too.

  [[nodiscard]] TaskGrid grid() const { return {1, spectrum.values.count, spectrum.values.size + lengths.size}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

}  // namespace verla::detail
