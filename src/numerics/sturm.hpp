// Sturm counts of a symmetric tridiagonal matrix that comes from one scaled to a largest entry near 1.
#pragma once

#include "numerics/scalar.hpp"

namespace verla::detail {

/// Pivots nearer to zero count as this much below it. That is far under a rounding error, and e²/pivot stays finite.
template <class R>
inline constexpr R smallest_pivot = epsilon<R> * epsilon<R> * epsilon<R>;

/// The number of eigenvalues ≤ x: the negative pivots of T − x·I. e[i] joins i and i + 1.
template <class R>
VERLA_INLINE Index count_eigenvalues(const R* d, const R* e, Index n, R x) {
  Index count = 0;
  R pivot = 1;
  for (Index i = 0; i < n; ++i) {
    const R coupling = i > 0 ? e[i - 1] : R{0};
    pivot = (d[i] - x) - coupling * coupling / pivot;
    if (std::abs(pivot) < smallest_pivot<R>) pivot = -smallest_pivot<R>;
    count += pivot < 0 ? 1 : 0;
  }
  return count;
}

/// A power of two above every |eigenvalue|, given the largest |d[i]| + |e[i − 1]| + |e[i]|. Bisection from ± this
/// visits only short binary fractions, so it finds small integers, and zero, exactly.
template <class R>
VERLA_INLINE R bisection_radius(R largest_row_sum) {
  return largest_row_sum > 0 && is_finite(largest_row_sum) ? std::ldexp(R{2}, std::ilogb(largest_row_sum * R{1.01}))
                                                           : largest_row_sum;
}

/// Halvings that take the interval (−radius, radius] down to ε/8 of the radius.
template <class R>
inline constexpr int bisection_steps = (sizeof(R) == 4 ? FLT_MANT_DIG : DBL_MANT_DIG) + 3;

}  // namespace verla::detail
