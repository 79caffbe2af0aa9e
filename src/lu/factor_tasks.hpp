// The steps round a blocked factorization: its scales, its second try after growth, and its report.
#pragma once

#include "cholesky/scales.hpp"
#include "lu/verdicts.hpp"

namespace verla::detail {

template <class R>
struct RowSize {
  R sum;  ///< The largest sum of each share_of_norm along a row.
  R squares;
  R largest;
};

template <class R>
struct FactorSummary {
  R unit;            ///< Takes the entries of Ã to where their squares are in range.
  R norm;            ///< ‖Ã‖, in the ∞-norm.
  R largest;         ///< Of U.
  Index zero_pivot;  ///< The first, or −1.
  int settled;       ///< Not zero once all this is known.
  int rook;          ///< Not zero if columns were exchanged.
};

/// What is known of each member while it is factored. What is read before it is written starts as zero bytes.
template <class T>
struct LuState {
  using R = Real<T>;

  ScaledMatrix<T> a;
  MatrixView<T> factors;
  Survey<R>* surveys;
  FactorSummary<R>* summaries;
  Ranged<T>* determinants;
  Index* breakdowns;     ///< From factor_cholesky.
  MatrixView<R> maxima;  ///< Of the rows of A or U, of the columns once those are scaled, and of the rows of L·U.
  MatrixView<RowSize<R>> sizes;  ///< Of the rows of Ã, and of U.
  MatrixView<Index> swaps;       ///< Of the rows, and of the columns.
  MatrixView<Index> orders;      ///< What they come to.
  VectorView<int> room;
};

/// Raises largest[i] to cover row i, with each column multiplied by its weight, or by the unit factor of that.
template <class T>
struct RaiseRowMaxima {
  using R = Real<T>;

  MaskedMatrix<T> a;
  VectorView<R> largest;
  VectorView<const R> weights = {};
  bool inverted = false;

  // A task owns a block, which is long in the direction of the memory.
  [[nodiscard]] VERLA_INLINE Index height() const { return lies_by_rows(a.view) ? 8 : 32; }
  [[nodiscard]] VERLA_INLINE Index width() const { return lies_by_rows(a.view) ? Run::length : 32; }
  [[nodiscard]] TaskGrid grid() const {
    return {divide_up(a.view.rows, height()) * divide_up(a.view.cols, width()), a.view.count,
            height() * lesser(width(), a.view.cols)};
  }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// A task owns a matrix, and writes its exponents: from the maxima if they are ordinary, and otherwise afresh.
template <class T>
struct SettleScales {
  static constexpr bool long_tasks = true;

  LuState<T> state;
  Goal goal;

  [[nodiscard]] TaskGrid grid() const { return {1, state.factors.count, 8 * state.factors.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// A task owns a row, or a few short ones, whose sizes it gathers in the first.
template <class T>
struct SizeRows {
  static constexpr int most_lines = 8;

  MatrixView<const T> a;
  bool upper;
  const FactorSummary<Real<T>>* summaries;
  VectorView<RowSize<Real<T>>> sizes;

  [[nodiscard]] VERLA_INLINE Index lines() const { return a.cols <= 256 ? most_lines : 1; }
  [[nodiscard]] TaskGrid grid() const { return {divide_up(a.rows, lines()), a.count, lines() * a.cols}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// A task owns a matrix. It factors it again if U has grown, and writes its summary and its determinant.
template <class T>
struct SettleFactors {
  static constexpr bool long_tasks = true;

  LuState<T> state;
  Goal goal;

  [[nodiscard]] TaskGrid grid() const { return {1, state.factors.count, 16 * state.factors.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// Writes the order to which these exchanges take the rows. A task owns a few.
struct TraceOrder {
  static constexpr Index lines = 32;

  VectorView<const Index> swaps;
  VectorView<Index> order;
  bool downwards;  ///< No exchange names a row above its own, and they lie one after another.

  [[nodiscard]] TaskGrid grid() const { return {divide_up(order.size, lines), order.count, lines * swaps.size}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// The packed factors in the caller's scale.
template <class T>
struct UnscaledLu {
  using Line = ScaledLine<Real<T>>;

  VectorView<const int> exponents;

  [[nodiscard]] VERLA_INLINE UnscaledLu member(Index b) const { return {exponents.member(b)}; }
  [[nodiscard]] VERLA_INLINE Line row(Index i) const {
    return {times_power_of_two(Real<T>{1}, exponents[0]), static_cast<int>(i)};
  }
  [[nodiscard]] VERLA_INLINE Line col(Index j) const { return {1, static_cast<int>(j)}; }
  VERLA_INLINE T operator()(T entry, Line i, Line j) const { return i.index <= j.index ? entry * i.scale : entry; }
};

/// Takes apart the packed factors that the larger of l and u holds, and hands their report on. A task owns a column.
template <class T>
struct UnpackLu {
  VectorView<const Index> swaps;
  VectorView<Index> order;
  MatrixView<T> l;
  MatrixView<T> u;
  const Report* found;
  Report* reports;

  [[nodiscard]] TaskGrid grid() const { return {greater<Index>(u.cols, 1), u.count, 2 * l.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index j) const;
};

/// A task owns a matrix. It writes the pivots or the determinant, and the report.
template <class T>
struct ConcludeLu {
  static constexpr bool long_tasks = true;

  LuCall<T> call;
  LuState<T> state;
  MatrixView<const T> probes;    ///< X
  MatrixView<const T> expected;  ///< A·X, for A scaled to about 1.
  MatrixView<const T> rebuilt;   ///< L·U·Qᵀ·X

  [[nodiscard]] TaskGrid grid() const { return {1, rebuilt.count, (rebuilt.rows + probes.rows) * rebuilt.cols}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;

 private:
  /// The relative error, less what rounding U to subnormal numbers explains.
  template <class Crew>
  [[nodiscard]] VERLA_INLINE Real<T> measure(const Crew& crew, Index b) const;
};

}  // namespace verla::detail
