// Which route of least squares each matrix takes.
//
// Blocked QR changes each column of [A B] by a few rounding errors of its norm. That is as good as can be, unless the
// rank is in doubt, or rows far lighter than the others decide some of x: their entries drown in such errors.
#pragma once

#include "lstsq/state.hpp"
#include "runtime/crew.hpp"

namespace verla::detail {

/// The numbers of rows in a run whose largest entry of A is below a share of the largest of all, but not zero.
struct RowCensus {
  Index middling;  ///< Those that are not light.
  Index light;
  Index stray;    ///< See RowRule.
  Index drowned;  ///< Rows that WeighRows marks.
};

/// A task takes a run of rows, and a lane a row. It marks those whose right-hand sides blocked QR would drown.
template <class T>
struct WeighRows {
  using R = Real<T>;

  Fit<T> fit;
  const Survey<R>* surveys;
  VectorView<std::uint8_t> drowned;
  VectorView<RowCensus> census;

  [[nodiscard]] VERLA_INLINE TaskGrid grid() const {
    return {census.size, census.count, lesser(drowned.size, Run::length)};
  }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const {
    const Run run(as_columns(drowned), item);
    const R heaviest = surveys[b].largest;
    RowCensus own{};
    for (Index i = run.begin + crew.lane(); i < run.end; i += Crew::width) {
      const R size = row_largest(fit.given_a.member(b), i, heaviest * RowRule<R>::middling_share);
      const R share = size > 0 ? size / heaviest : 1;
      const bool marked = size > 0 && is_drowned(b, i, share);
      drowned.member(b)[i] = marked ? 1 : 0;
      own.middling += RowRule<R>::light_share <= share && share < RowRule<R>::middling_share ? 1 : 0;
      own.light += share < RowRule<R>::light_share ? 1 : 0;
      own.stray += share * static_cast<R>(drowned.size) < RowRule<R>::light_share ? 1 : 0;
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
    return (largest > 0 ? largest : share_of_a) < RowRule<R>::drowned_share;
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

/// [I Qᴴ·B w], where w is the target of the weak witness.
template <class T>
struct BlockedTargets {
  MatrixView<const T> sides;
  Index cols;

  VERLA_INLINE T operator()(Index b, Index i, Index j) const {
    if (j < cols) return make_scalar<T>(i == j ? 1 : 0);
    return j - cols < sides.cols ? sides.member(b)(i, j - cols) : weak_target<T>(i, cols);
  }
};

template <class T>
using WriteTargets = Tabulate<T, BlockedTargets<T>>;

/// A task owns a column of R. It finds the share of it that remains beside all the others, or zero if too much of it
/// drowns, and sets up its place and its weight on the blocked route.
template <class T>
struct MeasureShares {
  using R = Real<T>;

  Fit<T> fit;
  MatrixView<const R> drowned_squares;
  MatrixView<const T> r;
  MatrixView<const T> inverse;  ///< R⁻¹, whose row j has the norm 1/(distance of column j from all the others).
  VectorView<R> shares;

  [[nodiscard]] TaskGrid grid() const { return {r.cols, r.count, r.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index j) const {
    const R squares = sum_of_rows(crew, j + 1, [&](Index i) { return squared_modulus(r.member(b)(i, j)); });
    const R inverse_squares =
        sum_of_rows(crew, r.cols - j, [&](Index l) { return squared_modulus(inverse.member(b)(j, j + l)); });
    const R drowned = sum_of_rows(crew, drowned_squares.rows, [&](Index i) { return drowned_squares.member(b)(i, j); });
    if (crew.lane() != 0) return;
    fit.columns.member(b)[j] = j;
    fit.weights.member(b)[j] = 1 / std::sqrt(squares);
    shares.member(b)[j] = drowned <= RowRule<R>::most_drowned * squares ? 1 / std::sqrt(squares * inverse_squares) : 0;
  }
};

/// A task owns a matrix. It also sets the rank of the blocked route.
template <class T>
struct ChooseRoute {
  using R = Real<T>;

  Fit<T> fit;
  VectorView<const RowCensus> census;
  VectorView<const R> shares;  ///< None if blocked QR was not tried.

  [[nodiscard]] VERLA_INLINE TaskGrid grid() const { return {1, fit.ab.count, shares.size + census.size}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index /*item*/) const {
    const auto rows = [&](Index RowCensus::* kind) {
      return sum_of_rows(crew, census.size, [&](Index run) { return census.member(b)[run].*kind; });
    };
    const auto light = static_cast<R>(rows(&RowCensus::light));
    const auto middling = static_cast<R>(rows(&RowCensus::middling));
    const bool uneven = rows(&RowCensus::stray) > 0 || RowRule<R>::light_rarity * light > middling;
    const R least = greater(uneven ? RowRule<R>::harmless_share : RankRule<R>::plain_share, 2 * fit.rule.share);
    const Index doubtful = first_row_where(crew, shares.size, [&](Index j) { return !(shares.member(b)[j] > least); });
    if (crew.lane() != 0) return;
    const bool blocked = shares.size > 0 && doubtful == shares.size;
    const bool weighted = uneven && fit.rule.share <= fit.rule.rounding;  // a larger rcond cuts off light rows
    fit.routes[b] = blocked ? Route::blocked : weighted ? Route::weighted : Route::pivoted;
    fit.ranks[b] = blocked ? fit.cols() : 0;
  }
};

}  // namespace verla::detail
