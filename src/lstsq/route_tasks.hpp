// Which route of least squares each matrix takes.
//
// Blocked QR changes each column of [A B] by a few rounding errors of its norm. That is as good as can be, unless the
// rank is in doubt, or rows far lighter than the others decide some of x: their entries drown in such errors.
#pragma once

#include "lstsq/state.hpp"
#include "numerics/verdict.hpp"

namespace verla::detail {

/// The numbers of rows in a run whose largest entry of A is below a share of the largest of all, but not zero.
struct RowCensus {
  static constexpr float middling_share = 0x1p-4F;
  static constexpr float light_share = 0x1p-10F;

  Index middling;  ///< Those that are not light.
  Index light;
  Index stray;    ///< Light rows that are lighter still by a factor of the number of rows.
  Index drowned;  ///< Rows that WeighRows marks.
};

/// A task takes a run of rows, and a lane a row. It marks those whose right-hand sides blocked QR would drown.
template <class T>
struct WeighRows {
  using R = Real<T>;

  /// Blocked QR may cost a row half of its digits in single precision, and under a third in double.
  static constexpr R drowned_share = sizeof(R) == 4 ? 0x1p-12 : 0x1p-16;

  Fit<T> fit;
  const Survey<R>* surveys;
  VectorView<std::uint8_t> drowned;
  VectorView<RowCensus> census;

  [[nodiscard]] TaskGrid grid() const { return {census.size, census.count, lesser(drowned.size, Run::length)}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const {
    const Run run(as_columns(drowned), item);
    const R heaviest = surveys[b].largest;
    RowCensus own{};
    for (Index i = run.begin + crew.lane(); i < run.end; i += Crew::width) {
      const R size = row_largest(fit.given_a.member(b), i, heaviest * RowCensus::middling_share);
      const R share = size > 0 ? size / heaviest : 1;
      const bool marked = size > 0 && is_drowned(b, i, share);
      drowned.member(b)[i] = marked ? 1 : 0;
      own.middling += RowCensus::light_share <= share && share < RowCensus::middling_share ? 1 : 0;
      own.light += share < RowCensus::light_share ? 1 : 0;
      own.stray += share * static_cast<R>(drowned.size) < RowCensus::light_share ? 1 : 0;
      own.drowned += marked ? 1 : 0;
    }
    const auto plus = [](Index x, Index y) { return x + y; };
    own = {crew.reduce(own.middling, plus), crew.reduce(own.light, plus), crew.reduce(own.stray, plus),
           crew.reduce(own.drowned, plus)};
    if (crew.lane() == 0) census.member(b)[item] = own;
  }

 private:
  /// Many right-hand sides have a small entry in every row by chance, so the largest counts, unless one is all but
  /// lost. A row whose right-hand sides are zero goes by its share of A.
  [[nodiscard]] VERLA_INLINE bool is_drowned(Index b, Index i, R share_of_a) const {
    R largest = 0;
    for (Index l = 0; l < fit.sides(); ++l) {
      const R size = magnitude(fit.given_b.member(b)(i, l));
      if (size == 0) continue;
      const R share = size / fit.side_largest.member(b)[l];
      if (share < epsilon<R>) return true;
      largest = greater(largest, share);
    }
    return (largest > 0 ? largest : share_of_a) < drowned_share;
  }
};

/// sums(r, j) is the sum of squares of the drowned rows in run r of column j of the scaled A.
template <class T>
struct SumDrowned {
  using R = Real<T>;

  MatrixView<const T> a;
  VectorView<const std::uint8_t> drowned;
  VectorView<const RowCensus> census;
  MatrixView<R> sums;

  [[nodiscard]] TaskGrid grid() const { return Run::grid(a); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const {
    const Run run(a, item);
    const Index end = census.member(b)[run.number].drowned > 0 ? run.end : run.begin;
    const R sum = crew_sum(crew, run.begin, end, [&](Index i) {
      return drowned.member(b)[i] != 0 ? squared_modulus(a.member(b)(i, run.col)) : R{0};
    });
    if (crew.lane() == 0) sums.member(b)(run.number, run.col) = sum;
  }
};

/// A task owns a matrix, and a lane a column. It also sets up the rank, the order and the weights of the blocked route.
template <class T>
struct ChooseRoute {
  using R = Real<T>;
  static constexpr bool long_tasks = true;

  Fit<T> fit;
  VectorView<const RowCensus> census;
  MatrixView<const R> drowned_squares;
  MatrixView<const T> r;        ///< From blocked QR. A wide or empty matrix has none.
  MatrixView<const T> inverse;  ///< R⁻¹, whose row j has the norm 1/(distance of column j from all the others).

  [[nodiscard]] TaskGrid grid() const { return {1, fit.ab.count, r.rows * r.cols + census.size}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index /*item*/) const {
    const auto rows = [&](Index RowCensus::* kind) {
      return crew_sum(crew, 0, census.size, [&](Index run) { return static_cast<R>(census.member(b)[run].*kind); });
    };
    // Data that merely pass through zero have light rows too: a 64th as many as middling ones, and none that stray.
    const R light = rows(&RowCensus::light);
    const R middling = rows(&RowCensus::middling);
    const R stray = rows(&RowCensus::stray);
    const bool uneven = 8 * light > middling || stray > 0;

    R doubts = r.cols == 0 ? 1 : 0;
    for (Index j = crew.lane(); j < r.cols; j += Crew::width) doubts += admit_column(b, j, uneven) ? 0 : 1;
    const bool blocked = crew.reduce(doubts, [](R x, R y) { return x + y; }) == 0;
    if (crew.lane() != 0) return;
    const bool weighted = uneven && fit.rule.share <= fit.rule.rounding;  // a larger rcond cuts off light rows
    fit.routes[b] = blocked ? Route::blocked : weighted ? Route::weighted : Route::pivoted;
    fit.ranks[b] = blocked ? fit.cols() : 0;
  }

 private:
  [[nodiscard]] VERLA_INLINE bool admit_column(Index b, Index j, bool uneven) const {
    constexpr R harmless_to_light_rows = 0x1p-8;  // it costs them two or three digits at most
    constexpr R most_drowned = 0.125;

    R squares = 0;
    R inverse_squares = 0;
    WideSum<R> drowned;
    for (Index i = 0; i <= j; ++i) squares += squared_modulus(r.member(b)(i, j));
    for (Index l = j; l < r.cols; ++l) inverse_squares += squared_modulus(inverse.member(b)(j, l));
    for (Index run = 0; run < drowned_squares.rows; ++run) drowned.add(drowned_squares.member(b)(run, j));
    fit.columns.member(b)[j] = j;
    fit.weights.member(b)[j] = 1 / std::sqrt(squares);

    const R share = 1 / std::sqrt(squares * inverse_squares);
    return share > (uneven ? harmless_to_light_rows : RankRule<R>::plain_share) && share > 2 * fit.rule.share &&
           drowned.value() <= most_drowned * squares;
  }
};

}  // namespace verla::detail
