// What the quick kernels for small matrices share: which matrices they take, and how they scale them. V is a real
// number, or a vector with a matrix in each lane.
#pragma once

#include "lu/verdicts.hpp"

namespace verla::detail {

/// For a matrix that is factored as it stands: see scale_as_a_whole.
template <class V>
VERLA_INLINE V whole_factor(V largest) {
  using R = LaneReal<V>;
  const V lowered = largest * power_of_two<R>(-highest_factored_exponent<R>);
  return unit_factor(choose(largest < 1, largest, larger(lowered, in_all_lanes<V>(1))));
}

/// The extremes of the largest entries of the rows of A, and of the columns once the rows are scaled.
template <class V>
struct ScaleRange {
  using R = LaneReal<V>;

  V highest_row;
  V lowest_row;
  V lowest_column;

  /// Whether the matrix is finite, and scaling by plain products has lost nothing.
  [[nodiscard]] VERLA_INLINE auto is_safe() const {
    return highest_row <= largest_finite<R> / 2 && lowest_row >= smallest_normal<R> &&
           lowest_column >= smallest_safe_square<R>;
  }

  /// Whether no other scaling is worth a search.
  [[nodiscard]] VERLA_INLINE auto is_even() const {
    const R share = power_of_two<R>(-most_ordinary_spread);
    return lowest_row >= highest_row * share && lowest_column >= share;
  }
};

/// Uneven scales are good enough if they leave a condition, or a reciprocal of the least pivot, of at most this.
template <class R>
VERLA_INLINE R harmless_condition(int n) {
  return static_cast<R>(64 * n * n);
}

/// Whether a right side needs no shift, given its largest entry before and after its rows are scaled.
template <class V>
VERLA_INLINE auto is_ordinary_side(V given, V scaled) {
  using R = LaneReal<V>;
  return given == 0 ||
         (scaled >= smallest_safe_square<R> / epsilon<R> && scaled <= power_of_two<R>(highest_side_exponent<R>));
}

/// Whether a column of x is in range, given its largest entry and that of y.
template <class V>
VERLA_INLINE auto column_fits(V x, V y) {
  return x <= largest_finite<LaneReal<V>> && (x > 0 || y == 0);
}

}  // namespace verla::detail
