// Exact scaling by a power of two.
#pragma once

#include "numerics/scalar.hpp"

namespace verla::detail {

/// Multiplies by the power of two that takes `largest` into [1, 2); by 1 if `largest` is zero or not finite.
template <class R>
class Scaling {
 public:
  VERLA_INLINE explicit Scaling(R largest)
      : exponent_(largest > 0 && is_finite(largest) ? exponent_of(largest) : 0),
        first_(power_of_two(-exponent_ / 2)),
        second_(power_of_two(exponent_ / 2 - exponent_)) {}

  /// Two factors, because the one that a subnormal number needs would overflow.
  template <class T>
  [[nodiscard]] VERLA_INLINE T apply(T x) const {
    return (x * first_) * second_;
  }

  /// Rounds once, if at all. Overflows to infinity.
  [[nodiscard]] VERLA_INLINE R undo(R x) const { return x * unit(); }

  /// What becomes 1. It is exact, even if it is subnormal.
  [[nodiscard]] VERLA_INLINE R unit() const {
    return power_of_two(exponent_ / 2) * power_of_two(exponent_ - exponent_ / 2);
  }

 private:
  static constexpr int fraction_bits = (sizeof(R) == 4 ? FLT_MANT_DIG : DBL_MANT_DIG) - 1;
  static constexpr int bias = (sizeof(R) == 4 ? FLT_MAX_EXP : DBL_MAX_EXP) - 1;

  // These work on the bits, because ilogb and ldexp would be much of the work of a tiny matrix.

  VERLA_INLINE static int exponent_of(R positive) {
    const int lift = positive < smallest_normal<R> ? fraction_bits : 0;
    return static_cast<int>(same_bits<Bits<R>>(positive * power_of_two(lift)) >> fraction_bits) - bias - lift;
  }

  /// For a normal result.
  VERLA_INLINE static R power_of_two(int exponent) {
    return same_bits<R>(static_cast<Bits<R>>(exponent + bias) << fraction_bits);
  }

  int exponent_;
  R first_;
  R second_;
};

}  // namespace verla::detail
