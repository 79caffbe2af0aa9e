// Passes over a matrix, a run of a column at a time.
#pragma once

#include "numerics/scaling.hpp"
#include "numerics/verdict.hpp"
#include "runtime/task.hpp"

namespace verla::detail {

/// Raises each survey's `largest`, and unless that view is null each column's, to cover `part` of the matrix.
template <class T>
struct SurveyColumns {
  using R = Real<T>;

  MatrixView<const T> a;
  Survey<R>* surveys;
  VectorView<R> column_largest = {};
  Part part = Part::all;

  [[nodiscard]] TaskGrid grid() const { return Run::grid(a); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// Scales each column by the power of two that takes its largest entry into [1, 2). A matrix that its survey refuses
/// becomes zero. `to` may be `from`.
template <class T>
struct ScaleColumns {
  using R = Real<T>;

  MatrixView<const T> from;
  MatrixView<T> to;
  VectorView<const R> column_largest;
  const Survey<R>* surveys;
  bool conjugated = false;

  [[nodiscard]] TaskGrid grid() const { return Run::grid(to); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// Undoes ScaleColumns on `part` of a matrix, and raises the `largest` of `outputs`, so that an overflow shows.
template <class T>
struct UnscaleColumns {
  using R = Real<T>;

  MatrixView<const T> from;
  MatrixView<T> to;
  VectorView<const R> column_largest;
  Survey<R>* outputs;
  Part part = Part::all;
  bool conjugated = false;

  [[nodiscard]] TaskGrid grid() const { return Run::grid(to); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// sums(r, j) is the sum of |x − y|² over run r of column j, within `part`. y may be null, or have fewer rows: the
/// rest are zero. With `surveys`, x is in the caller's scale, and is scaled as the input was.
template <class T>
struct SumSquares {
  using R = Real<T>;

  MatrixView<const T> x;
  MatrixView<R> sums;
  Part part = Part::all;
  const Survey<R>* surveys = nullptr;
  MatrixView<const T> y = {};

  [[nodiscard]] TaskGrid grid() const { return Run::grid(x); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// `value` where i = j + shift, and zero elsewhere.
template <class T>
struct Diagonal {
  Real<T> value;
  Index shift = 0;

  VERLA_INLINE T operator()(Index /*member*/, Index i, Index j) const {
    return make_scalar<T>(i == j + shift ? value : 0);
  }
};

template <class T>
using FillDiagonal = Tabulate<T, Diagonal<T>>;

}  // namespace verla::detail
