// The operands of least squares, and the rules that all its routes share. lstsq/driver.cpp has the mathematics.
#pragma once

#include "numerics/exponent.hpp"
#include "numerics/verdict.hpp"
#include "runtime/task.hpp"

namespace verla::detail {

/// When a column counts as dependent.
template <class R>
struct RankRule {
  /// By default, a column's remainder may be up to this many times `share`, if the combination that leaves it is that
  /// long. Longer combinations of several columns may be nearly parallel, and prove only one of them dependent.
  static constexpr R longest_combination = 8;

  /// The blocked route needs this share of each column to remain beside all the others. Its errors stay far below that.
  static constexpr R plain_share = 1024 * epsilon<R>;

  /// On the weighted route, a remainder that is negligible in norm counts only if an entry is this clear of its errors.
  static constexpr R clear_share = 1024 * epsilon<R>;

  /// On the weighted route, the terms of A·x may be 2 to this power times b: a third of the digits are then left.
  static constexpr int most_growth = 2 * fraction_bits<R> / 3;

  R share;     ///< The caller's rcond, or else `rounding`.
  R rounding;  ///< What rounding errors may leave of a combination of columns, as a share of its length.
  bool given;  ///< The caller chose `share`, which is then a share of the column's own norm.
};

/// When QR without pivoting would drown light rows. A row's share is its largest entry over the largest of all.
template <class R>
struct RowRule {
  static constexpr R middling_share = 0x1p-4;
  static constexpr R light_share = 0x1p-10;

  /// Data that merely pass through zero have light rows too: a 64th as many as middling ones, and none that stray,
  /// which is to be lighter still by a factor of the number of rows. Rows are uneven if one strays, or if this many
  /// times the light ones outnumber the middling ones.
  static constexpr R light_rarity = 8;

  /// Uneven rows lose two or three digits at most, if this share of each column remains beside all the others.
  static constexpr R harmless_share = 0x1p-8;

  /// Right-hand sides under this share drown. Above it, a row may lose half of its digits in single precision, and
  /// under a third in double.
  static constexpr R drowned_share = sizeof(R) == 4 ? 0x1p-12 : 0x1p-16;

  /// Drowned rows may hold this share of a column's squares.
  static constexpr R most_drowned = 0.125;
};

/// The sums of least squares are cut into runs and added wide, so its errors stop growing at the length of a run.
template <class R>
VERLA_INLINE R fit_limit(Index rows, Index cols) {
  return error_limit<R>(greater(lesser(greater(rows, cols), Run::length), lesser(rows, cols)));
}

template <class T>
struct FitCall {
  MatrixView<const T> a;
  MatrixView<const T> b;
  MatrixView<T> x;
  VectorView<Index> ranks;
  VectorView<Real<T>> residual_norms;
  RankRule<Real<T>> rule;
  bool check;
  Report* reports;

  [[nodiscard]] VERLA_INLINE Index most_rank() const { return lesser(a.rows, a.cols); }

  [[nodiscard]] VERLA_INLINE FitCall member(Index i) const {
    return {a.member(i), b.member(i), x.member(i), ranks.member(i), residual_norms.member(i), rule, check, reports + i};
  }
};

}  // namespace verla::detail
