// Sturm counts of a symmetric tridiagonal matrix that comes from one scaled to a largest entry near 1, or if it is
// graded, to the headroom of tridiagonal/arrangement.hpp.
// The negative pivots of T − x·I = L·D·Lᵀ number its eigenvalues below x (Parlett, The Symmetric Eigenvalue Problem).
#pragma once

#include "numerics/exponent.hpp"

namespace verla::detail {

/// Pivots nearer to zero count as this much below it. That is far under a rounding error, and e²/pivot stays finite.
template <class R>
inline constexpr R smallest_pivot = sizeof(R) == 4 ? 0x1p-64 : 0x1p-500;

/// x/pivot. A GPU's own division also serves numbers that are not normal, and would take most of the time of a count.
template <class R>
VERLA_INLINE R over_pivot(R x, R pivot) {
#ifdef __CUDA_ARCH__
  R guess;
  if constexpr (sizeof(R) == 4) {
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(guess) : "f"(pivot));
  } else {
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(pivot));  // twenty bits, which third order makes sixty
  }
  const R error = fma(-pivot, guess, R{1});
  return fma(x * guess, fma(error, error, error), x * guess);
#else
  return x / pivot;
#endif
}

/// The number of eigenvalues ≤ x: the negative pivots of T − x·I. e[i] joins i and i + 1.
template <class R>
VERLA_INLINE Index count_eigenvalues(const R* d, const R* e, Index n, R x) {
  int count = 0;
  R pivot = 1;
  R square = 0;
  for (int i = 0; i < static_cast<int>(n); ++i) {
    pivot = (d[i] - x) - over_pivot(square, pivot);
    if (std::abs(pivot) < smallest_pivot<R>) pivot = -smallest_pivot<R>;
    count += pivot < 0 ? 1 : 0;
    square = e[i] * e[i];
  }
  return count;
}

/// A power of two above every |eigenvalue|, given the largest |d[i]| + |e[i − 1]| + |e[i]|. Bisection from ± this
/// visits only short binary fractions, so it finds small integers, and zero, exactly.
template <class R>
VERLA_INLINE R bisection_radius(R largest_row_sum) {
  return largest_row_sum > 0 && is_finite(largest_row_sum)
             ? times_power_of_two(R{2}, exponent_of(largest_row_sum * R{1.01}))
             : largest_row_sum;
}

/// Halvings that take the interval (−radius, radius] down to ε/8 of the radius.
template <class R>
inline constexpr int bisection_steps = (sizeof(R) == 4 ? FLT_MANT_DIG : DBL_MANT_DIG) + 3;

/// The power of two down to which the eigenvalues of a graded matrix are bisected: a rounding error of its least entry,
/// but so far above the smallest pivot that zero is still found exactly.
template <class R>
VERLA_INLINE R finest_interval(const R* d, const R* e, Index n) {
  R least = largest_finite<R>;
  for (Index i = 0; i < n; ++i) {
    if (d[i] != 0) least = lesser(least, std::abs(d[i]));
    if (e[i] != 0) least = lesser(least, std::abs(e[i]));
  }
  return greater(64 * smallest_pivot<R>, times_power_of_two(epsilon<R> / 2, exponent_of(least)));
}

}  // namespace verla::detail
