// The steps round a blocked factorization: its scales, its second try after growth, and its report.
#pragma once

#include "lu/verdicts.hpp"

namespace verla::detail {

template <class R>
struct RowSize {
  R sum;  ///< Of each share_of_norm.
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
  static constexpr Index lines = 32;
  static constexpr Index run_length = 128;

  MaskedMatrix<T> a;
  VectorView<R> largest;
  VectorView<const R> weights = {};
  bool inverted = false;

  [[nodiscard]] TaskGrid grid() const {
    return {divide_up(a.view.rows, lines) * divide_up(a.view.cols, run_length), a.view.count, lines * run_length};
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

/// A task owns a row.
template <class T>
struct SizeRows {
  MatrixView<const T> a;
  bool upper;
  const FactorSummary<Real<T>>* summaries;
  VectorView<RowSize<Real<T>>> sizes;

  [[nodiscard]] TaskGrid grid() const { return {a.rows, a.count, a.cols}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index i) const;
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

  [[nodiscard]] TaskGrid grid() const { return {divide_up(order.size, lines), order.count, lines * swaps.size}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// The packed factors in the caller's scale.
template <class T>
struct UnscaledLu {
  MatrixView<const T> factors;
  VectorView<const int> exponents;

  [[nodiscard]] VERLA_INLINE UnscaledLu member(Index b) const { return {factors.member(b), exponents.member(b)}; }
  VERLA_INLINE T operator()(Index i, Index j) const {
    return times_power_of_two(factors(i, j), i <= j ? exponents[0] : 0);
  }
};

template <class T>
struct RowsInOrder {
  MatrixView<const T> from;
  VectorView<const Index> order;

  VERLA_INLINE T operator()(Index b, Index i, Index j) const { return from.member(b)(order.member(b)[i], j); }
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
