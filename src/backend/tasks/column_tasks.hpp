// Passes over a matrix, a run of a column at a time.
#pragma once

#include "backend/tasks/task.hpp"
#include "numerics/scaling.hpp"
#include "numerics/verdict.hpp"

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
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const {
    const Run run = Run(a, item).within(part);
    const VectorView<const T> column = a.member(b).column(run.col);
    const R largest = crew_largest(crew, run.begin, run.end, [&](Index i) { return column[i]; });
    if (crew.lane() != 0) return;
    crew.raise(surveys[b].largest, largest);
    if (column_largest.data != nullptr) crew.raise(column_largest.member(b)[run.col], largest);
  }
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
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const {
    const Run run(to, item);
    const bool accepted = is_finite(surveys[b].largest);
    const Scaling<R> scaling(column_largest.member(b)[run.col]);
    const VectorView<const T> in = from.member(b).column(run.col);
    const VectorView<T> out = to.member(b).column(run.col);
    share_out(
        crew, run.begin, run.end, [&](Index i) { return in[i]; },
        [&](Index i, T x) { out[i] = accepted ? conjugate_if(conjugated, scaling.apply(x)) : T{}; });
  }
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
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const {
    const Run run = Run(to, item).within(part);
    const R unit = Scaling<R>(column_largest.member(b)[run.col]).unit();
    const VectorView<const T> in = from.member(b).column(run.col);
    const VectorView<T> out = to.member(b).column(run.col);
    share_out(
        crew, run.begin, run.end, [&](Index i) { return conjugate_if(conjugated, in[i] * unit); },
        [&](Index i, T x) {
          out[i] = x;
          if (!is_finite(x)) crew.raise(outputs[b].largest, magnitude(x));
        });
  }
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
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const {
    const Run run = Run(x, item).within(part);
    const Scaling<R> scaling(surveys != nullptr ? surveys[b].largest : R{1});
    const VectorView<const T> column = x.member(b).column(run.col);
    const R sum = crew_sum(crew, run.begin, run.end, [&](Index i) {
      return squared_modulus(scaling.apply(column[i]) - (i < y.rows ? y.member(b)(i, run.col) : T{}));
    });
    if (crew.lane() == 0) sums.member(b)(run.number, run.col) = sum;
  }
};

/// The wide sum of all members of `parts`, into the one matrix `sum`.
template <class T>
struct SumMembers {
  MatrixView<const T> parts;
  MatrixView<T> sum;

  [[nodiscard]] TaskGrid grid() const { return {sum.rows * sum.cols, 1, parts.count}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index /*member*/, Index item) const {
    const Index i = item % sum.rows;
    const Index j = item / sum.rows;
    const T total = crew_sum(crew, 0, parts.count, [&](Index part) { return parts.member(part)(i, j); });
    if (crew.lane() == 0) sum(i, j) = total;
  }
};

/// The same with a lane to an entry, for a few large parts.
template <class T>
struct SumOfMembers {
  MatrixView<const T> parts;

  VERLA_INLINE T operator()(Index /*member*/, Index i, Index j) const {
    WideSum<T> sum;
    share_out(
        Alone{}, 0, parts.count, [&](Index part) { return parts.member(part)(i, j); },
        [&](Index /*part*/, T x) { sum.add(x); });
    return sum.value();
  }
};

template <class T>
using SumFewMembers = Tabulate<T, SumOfMembers<T>>;

/// Moves the entries of the square `a` that lie above its diagonal blocks of `width` to `r`, and leaves zeros.
template <class T>
struct MoveAboveBlocks {
  MatrixView<T> a;
  MatrixView<T> r;
  Index width;

  [[nodiscard]] TaskGrid grid() const { return Run::grid(a); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const {
    const Run run(a, item);
    const VectorView<T> in = a.member(b).column(run.col);
    share_out(
        crew, run.begin, lesser(run.end, run.col / width * width), [&](Index i) { return in[i]; },
        [&](Index i, T x) {
          r.member(b)(i, run.col) = x;
          in[i] = T{};
        });
  }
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

/// One triangle of LAPACK's packed form, in full: R with its zeros, or the reflectors with their zeros and ones.
template <class T>
struct Unpacked {
  MatrixView<const T> packed;
  Part part;

  VERLA_INLINE T operator()(Index b, Index i, Index j) const {
    if ((i > j) == (part == Part::below)) return packed.member(b)(i, j);
    return make_scalar<T>(i == j ? 1 : 0);
  }
};

template <class T>
using Unpack = Tabulate<T, Unpacked<T>>;

}  // namespace verla::detail
