// What the steps of least squares share. lstsq/driver.cpp has the mathematics.
#pragma once

#include <cstdint>

#include "householder/pivot_tasks.hpp"
#include "lstsq/call.hpp"
#include "numerics/gaussian.hpp"
#include "numerics/ranged.hpp"

namespace verla::detail {

/// How a matrix is solved. Only the device knows, so a step skips those of other routes.
enum class Route : std::uint8_t {
  blocked,   ///< It plainly has full column rank, and blocked QR is enough.
  pivoted,   ///< A remainder is judged beside the norm of its column.
  weighted,  ///< Its rows differ in weight, so each entry of a remainder is judged beside its own rounding errors.
};

/// The vectors that the check multiplies A by. They follow the solutions, as further columns.
enum class Witness : std::uint8_t {
  weak,       ///< A combination of the kept columns that nearly cancels, if any does.
  null,       ///< A null vector, to which all dropped columns add alike once they are scaled,
  plain_null  ///< and one to which they add alike as the caller gave them.
};
inline constexpr Index witness_count = 3;

/// Of random sign and size, but never small.
template <class T>
VERLA_INLINE T drawn_entry(Index i) {
  const auto x = gaussian<Real<T>>(default_seed, i);
  return make_scalar<T>(x / 4 + (x < 0 ? -1 : 1));
}

/// R times the weak witness. It leaves what remains of the last kept column, and a little of every other row, which
/// brings out a dependence that the last column has no part in.
template <class T>
VERLA_INLINE T weak_target(Index i, Index rank) {
  return i == rank - 1 ? make_scalar<T>(1) : drawn_entry<T>(i) / std::sqrt(static_cast<Real<T>>(rank));
}

template <class T>
struct Fit {
  using R = Real<T>;

  MatrixView<const T> given_a;
  MatrixView<const T> given_b;
  VectorView<const R> column_largest;  ///< In the caller's order.
  VectorView<const R> side_largest;
  RankRule<R> rule;

  MatrixView<T> ab;  ///< The scaled [A·P B], which becomes [R Qᴴ·B]. Below R's diagonal it then holds nothing of use.
  Route* routes;
  Index* ranks;
  VectorView<Index> columns;  ///< Column j of A·P is column columns[j] of A.
  VectorView<R> weights;      ///< 1/‖column‖ of the scaled A·P, or 0.
  VectorView<R>
      losses;  ///< In the caller's order: the square of the share of a column that was cut off as rounding error.
  MatrixView<Ranged<T>> solution;  ///< For the scaled A·P and B; then the witnesses.
  VectorView<std::uint8_t>
      basic;  ///< Not zero for a solution that stays basic, as the shortest would not survive rounding.

  [[nodiscard]] VERLA_INLINE Index cols() const { return given_a.cols; }
  [[nodiscard]] VERLA_INLINE Index sides() const { return given_b.cols; }
  [[nodiscard]] VERLA_INLINE Index column_of(Witness witness) const { return sides() + static_cast<Index>(witness); }

  // These stay in bounds, whatever a fault may have left.
  [[nodiscard]] VERLA_INLINE Index bounded(Index j) const { return greater(Index{0}, lesser(j, cols() - 1)); }
  [[nodiscard]] VERLA_INLINE Index original(Index b, Index j) const { return bounded(columns.member(b)[j]); }
  [[nodiscard]] VERLA_INLINE Index rank(Index b) const {
    return greater(Index{0}, lesser(ranks[b], lesser(ab.rows, cols())));
  }

  [[nodiscard]] VERLA_INLINE R& loss(Index b, Index j) const { return losses.member(b)[original(b, j)]; }

  /// Column j of A·P was divided by 2 to this power.
  [[nodiscard]] VERLA_INLINE int column_exponent(Index b, Index j) const {
    return scale_exponent(column_largest.member(b)[original(b, j)]);
  }

  /// The same for a right-hand side. A witness has none.
  [[nodiscard]] VERLA_INLINE int side_exponent(Index b, Index l) const {
    return l < sides() ? scale_exponent(side_largest.member(b)[l]) : 0;
  }

  /// Off the blocked route, `ab` is also multiplied by 2 to this power, which puts nearly the whole range of the type
  /// below a column's largest entry. It leaves room for 32 times a column's norm, and for 1/norm to be normal.
  [[nodiscard]] VERLA_INLINE int lift(Index b) const {
    constexpr int headroom = 7;
    const int growth = scale_exponent(static_cast<R>(ab.rows)) / 2;
    return routes[b] == Route::blocked ? 0 : exponent_bias<R> - headroom - growth;
  }

  /// The largest entry of column j of the scaled A·P in the rows where right-hand side l is not zero. The other rows
  /// are constraints, which no rounded x need meet to better than their weight times ε.
  template <class Crew>
  [[nodiscard]] VERLA_INLINE Ranged<R> felt_size(const Crew& crew, Index b, Index j, Index l) const {
    const VectorView<const T> column = given_a.member(b).column(original(b, j));
    const auto felt = [&](Index i) { return magnitude(given_b.member(b)(i, l)) > 0 ? column[i] : T{}; };
    return ranged(crew_largest(crew, 0, column.size, felt), -column_exponent(b, j));
  }

  /// Entry (j, l) of `solution` in the caller's scale.
  [[nodiscard]] VERLA_INLINE Ranged<T> unscaled(Index b, Index j, Index l) const {
    return solution.member(b)(j, l).shifted(side_exponent(b, l) - column_exponent(b, j));
  }
};

/// From a Scratch, or from anything else with its `array`, `vectors` and `matrices`.
template <class T, class Memory>
VERLA_INLINE Fit<T> carve_fit(Memory& memory, const FitCall<T>& call, VectorView<const Real<T>> column_largest,
                              VectorView<const Real<T>> side_largest) {
  const Index n = call.a.cols;
  const Index sides = call.b.cols;
  const Index count = call.a.count;
  return {call.a,
          call.b,
          column_largest,
          side_largest,
          call.rule,
          memory.template matrices<T>(call.a.rows, n + sides, count),
          memory.template array<Route>(count),
          memory.template array<Index>(count),
          memory.template vectors<Index>(n, count),
          memory.template vectors<Real<T>>(n, count),
          memory.template vectors<Real<T>>(n, count),
          memory.template matrices<Ranged<T>>(n, sides + witness_count, count),
          memory.template vectors<std::uint8_t>(sides, count)};
}

/// The largest of exponent(j), for the whole crew.
template <class Crew, class Exponent>
VERLA_INLINE int largest_exponent(const Crew& crew, Index end, Exponent exponent) {
  Index largest = Ranged<float>::exponent_of_zero;
  for (Index j = crew.lane(); j < end; j += Crew::width) largest = greater<Index>(largest, exponent(j));
  return static_cast<int>(crew.reduce(largest, [](Index x, Index y) { return greater(x, y); }));
}

/// The largest magnitude in row i, by one lane. It may stop at one of at least `enough`.
template <class T>
VERLA_INLINE Real<T> row_largest(const MatrixView<const T>& a, Index i, Real<T> enough = INFINITY) {
  Real<T> largest = 0;
  for (Index j = 0; j < a.cols && largest < enough; ++j) largest = greater_magnitude(largest, magnitude(a(i, j)));
  return largest;
}

}  // namespace verla::detail
