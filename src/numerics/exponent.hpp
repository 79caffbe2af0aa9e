// Binary exponents, from the bits. The library's ilogb and ldexp would be much of the work of a tiny matrix, and
// Intel's CPU device lacks them for a divergent sub-group of 32.
#pragma once

#include "numerics/scalar.hpp"

namespace verla::detail {

template <class R>
inline constexpr int fraction_bits = (sizeof(R) == 4 ? FLT_MANT_DIG : DBL_MANT_DIG) - 1;
template <class R>
inline constexpr int exponent_bias = (sizeof(R) == 4 ? FLT_MAX_EXP : DBL_MAX_EXP) - 1;

/// For a normal result.
template <class R>
VERLA_INLINE R power_of_two(int exponent) {
  return same_bits<R>(static_cast<Bits<R>>(exponent + exponent_bias<R>) << fraction_bits<R>);
}

/// ⌊log₂ x⌋ of a finite x > 0, which may be subnormal.
template <class R>
VERLA_INLINE int exponent_of(R x) {
  const int lift = x < smallest_normal<R> ? fraction_bits<R> : 0;
  return static_cast<int>(same_bits<Bits<R>>(x * power_of_two<R>(lift)) >> fraction_bits<R>) - exponent_bias<R> - lift;
}

/// The exponent of the power of two that takes `largest` into [1, 2); 0 if it is zero or not finite.
template <class R>
VERLA_INLINE int scale_exponent(R largest) {
  return largest > 0 && is_finite(largest) ? exponent_of(largest) : 0;
}

/// x·2^exponent, rounded once. Three factors span any two numbers. A step down stops short of the least normal factor,
/// so that if it rounds, what is left to do makes the result zero.
template <class T>
VERLA_INLINE T times_power_of_two(T x, int exponent) {
  using R = Real<T>;
  constexpr int most = exponent_bias<R>;
  constexpr int least = 1 - most;
  for (int steps = 0; steps < 2 && (exponent < least || exponent > most); ++steps) {
    const int step = exponent > 0 ? most : least + fraction_bits<R> + 1;
    x = x * power_of_two<R>(step);
    exponent -= step;
  }
  return x * power_of_two<R>(greater(least, lesser(most, exponent)));
}

}  // namespace verla::detail
