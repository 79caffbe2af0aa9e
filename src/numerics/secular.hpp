// Roots of the secular equation f(λ) = 1 + Σ wᵢ / (dᵢ − λ), for poles d₀ < d₁ < … and weights wᵢ > 0.
// Root j lies between poles j and j + 1; the last lies within Σ wᵢ above the last pole.
// See Li, Solving secular equations stably and efficiently (LAPACK Working Note 89).
#pragma once

#include "numerics/quotient.hpp"

namespace verla::detail {

/// λ = origin + offset, where origin is the nearest pole, so that every dᵢ − λ has a small relative error.
template <class R>
struct SecularRoot {
  R origin;
  R offset;

  /// pole − λ
  [[nodiscard]] VERLA_INLINE R distance_to(R pole) const { return (pole - origin) - offset; }

  /// A sum of two NaNs has the bits of either, as the compiler happened to order them. Ranks need one answer.
  [[nodiscard]] VERLA_INLINE R value(R unit) const {
    const R sum = (origin + offset) * unit;
    return is_finite(sum) ? sum : not_a_number<R>();
  }
};

/// Σ wᵢ / (dᵢ − λ) and its derivative Σ wᵢ / (dᵢ − λ)² over some of the poles.
template <class R>
struct SecularSum {
  R value = 0;
  R slope = 0;

  VERLA_INLINE void add(R weight, R distance) {
    const R inverse = plain_reciprocal(distance);
    const R term = weight * inverse;
    value += term;
    slope += term * inverse;
  }
};

/// The slowest case halves the offset in each step, from a gap of 1/ε down to ε⁴; most roots take five steps.
inline constexpr int max_secular_steps = 300;

/// The zero of the model c − s/τ + t/(gap − τ) that matches f and the slopes of its near and far sums at `offset`.
template <class R>
VERLA_INLINE R two_pole_zero(R f, R near_slope, R far_slope, R offset, R gap) {
  const R rest = gap - offset;
  R s = offset * near_slope * offset;
  R t = rest * far_slope * rest;
  R c = (f + offset * near_slope - rest * far_slope) * gap;
  const R unit = 1 / (std::abs(c) + s + t);  // keeps the squares below in range
  s *= unit;
  t *= unit;
  c *= unit;
  const R b = c + s + t;
  const R root = std::sqrt((c - s + t) * (c - s + t) + 4 * s * t);
  return gap * (b > 0 ? 2 * s / (b + root) : (b - root) / (2 * c));
}

/// Finds root j of `count`, and returns whether it converged. `sum(first, end, root)` gives the SecularSum of poles
/// first..end − 1 at `root`. Each step solves a rational model of f, and bisects if that leaves the bracket.
template <class R, class Sum>
VERLA_INLINE bool find_secular_root(const R* poles, int count, int j, R total_weight, Sum sum, SecularRoot<R>& root) {
  const bool last = j == count - 1;
  R gap = last ? 2 * total_weight : poles[j + 1] - poles[j];
  root = {poles[j], gap / 2};
  R low = 0;
  R high = gap;
  for (int step = 0; step < max_secular_steps; ++step) {
    const SecularSum<R> below = sum(0, j + 1, root);
    const SecularSum<R> above = sum(j + 1, count, root);
    const R f = 1 + below.value + above.value;
    if (!(std::abs(f) > epsilon<R> * (1 - below.value + above.value))) return is_finite(f);

    if (step == 0 && !last && f < 0) {  // the root is in the upper half: measure it from the upper pole
      root = {poles[j + 1], -gap / 2};
      gap = -gap;
      high = 0;
    }
    (f < 0 ? low : high) = root.offset;

    const R offset = root.offset;
    R next = last      ? offset * below.slope * offset / (f + offset * below.slope)
             : gap > 0 ? two_pole_zero(f, below.slope, above.slope, offset, gap)
                       : two_pole_zero(f, above.slope, below.slope, offset, gap);
    if (std::abs(next - offset) <= 2 * epsilon<R> * std::abs(offset)) return true;
    if (!(low < next && next < high)) next = low + (high - low) / 2;
    if (!(low < next && next < high)) return true;  // no number lies between
    root.offset = next;
  }
  return false;
}

/// Root j's factor in the weight of pole i for which the computed roots are exact (Gu and Eisenstat):
/// wᵢ = (λᵢ − dᵢ) · Π_{j ≠ i} (λⱼ − dᵢ) / (dⱼ − dᵢ). Vectors built from these weights are orthogonal.
template <class R>
VERLA_INLINE R exact_weight_factor(R pole_i, R pole_j, SecularRoot<R> root_j, bool same) {
  return plain_quotient(root_j.distance_to(pole_i), same ? R{-1} : pole_i - pole_j);
}

}  // namespace verla::detail
