// The steps of least squares that depend on each matrix's rank, which only the device knows. They mask what lies
// beyond it, so that every other step has a size that is known in advance. qr/least_squares.cpp has the mathematics.
#pragma once

#include "backend/tasks/pivot_tasks.hpp"
#include "numerics/exponent.hpp"
#include "numerics/verdict.hpp"

namespace verla::detail {

enum class Mask : std::uint8_t {
  triangle,   ///< The leading upper triangle, continued by the identity.
  dependent,  ///< The leading rows of the columns beyond the extent.
  rows,       ///< The leading rows.
};

template <class T>
struct Masked {
  MatrixView<const T> from;
  Extent extent;
  Mask mask;

  VERLA_INLINE T operator()(Index b, Index i, Index j) const {
    if (mask == Mask::triangle)
      return i <= j && extent.covers(b, j) ? from.member(b)(i, j) : make_scalar<T>(i == j ? 1 : 0);
    return extent.covers(b, i) && (mask == Mask::rows || !extent.covers(b, j)) ? from.member(b)(i, j) : T{};
  }
};

template <class T>
using CopyMasked = Tabulate<T, Masked<T>>;

/// The order and the scale of the variables after pivoting.
template <class R>
struct Variables {
  VectorView<const Index> columns;
  VectorView<const R> column_largest;  ///< In the caller's order.
  const Survey<R>* whole;              ///< Of the matrix alone.
  const Index* ranks;

  /// Kept in bounds, whatever a fault may have left in the permutation.
  [[nodiscard]] VERLA_INLINE Index bounded(Index j) const { return greater(Index{0}, lesser(j, columns.size - 1)); }
  [[nodiscard]] VERLA_INLINE Index original(Index b, Index j) const { return bounded(columns.member(b)[bounded(j)]); }

  /// The size of pivoted column j beside that of the largest, as an exponent.
  [[nodiscard]] VERLA_INLINE int relative_exponent(Index b, Index j) const {
    return scale_exponent(column_largest.member(b)[original(b, j)]) - scale_exponent(whole[b].largest);
  }
};

/// ([I G]·D)ᴴ for a matrix that lacks full column rank, and zero for one that has it.
template <class T>
struct Constraints {
  using R = Real<T>;

  MatrixView<const T> g;
  VectorView<const R> weights;  ///< 1/‖column‖
  Variables<R> variables;
  R noise;

  VERLA_INLINE T operator()(Index b, Index j, Index i) const {
    const Index rank = variables.ranks[b];
    if (rank == g.cols || i >= rank) return T{};
    T entry = j < rank ? make_scalar<T>(i == j ? 1 : 0) : conjugate(g.member(b)(i, j));
    // A rounding error in a large column must not pass for a cheap way to produce a small one.
    if (j >= rank && magnitude(entry) * weights.member(b)[j] <= noise * weights.member(b)[i]) entry = T{};
    return times_power_of_two(entry, variables.relative_exponent(b, j));
  }
};

template <class T>
using FormConstraints = Tabulate<T, Constraints<T>>;

/// Writes each solution in the caller's order: to `x` in the caller's scale, and to `scaled_x` in that of the scaled
/// columns. It comes from `basic` at full column rank, and otherwise from `shortest`.
template <class T>
struct StoreSolution {
  using R = Real<T>;

  MatrixView<const T> basic;
  MatrixView<const T> shortest;
  VectorView<const Index> shortest_rows;
  Variables<R> variables;
  VectorView<const R> side_largest;
  MatrixView<T> scaled_x;
  MatrixView<T> x;
  Survey<R>* outputs;

  [[nodiscard]] TaskGrid grid() const { return Run::grid(x); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const {
    const Run run(x, item);
    const bool full = variables.ranks[b] == x.rows && basic.rows == x.rows;
    const int to_caller = scale_exponent(side_largest.member(b)[run.col]) - scale_exponent(variables.whole[b].largest);
    for (Index i = run.begin + crew.lane(); i < run.end; i += Crew::width) {
      const Index j = full ? i : shortest_rows.member(b)[i];
      const int relative = variables.relative_exponent(b, j);
      const T value = (full ? basic : shortest).member(b)(i, run.col);
      const T stored = times_power_of_two(value, full ? to_caller - relative : to_caller);
      scaled_x.member(b)(variables.original(b, j), run.col) = times_power_of_two(value, full ? 0 : relative);
      x.member(b)(variables.original(b, j), run.col) = stored;
      if (!is_finite(stored)) crew.raise(outputs[b].largest, magnitude(stored));
    }
  }
};

}  // namespace verla::detail
