// Exact scaling by a power of two.
#pragma once

#include "numerics/exponent.hpp"

namespace verla::detail {

/// Multiplies by the power of two that takes `largest` into [1, 2); by 1 if it is not finite. Zero counts as the least
/// normal number, so that an error beside a matrix of zeros is never too small to square.
template <class R>
class Scaling {
 public:
  VERLA_INLINE explicit Scaling(R largest)
      : exponent_(scale_exponent(largest == 0 ? smallest_normal<R> : largest)),
        first_(power_of_two<R>(-exponent_ / 2)),
        second_(power_of_two<R>(exponent_ / 2 - exponent_)) {}

  /// Two factors, because the one that a subnormal number needs would overflow.
  template <class T>
  [[nodiscard]] VERLA_INLINE T apply(T x) const {
    return (x * first_) * second_;
  }

  /// Rounds once, if at all. Overflows to infinity.
  [[nodiscard]] VERLA_INLINE R undo(R x) const { return x * unit(); }

  /// What becomes 1. It is exact, even if it is subnormal.
  [[nodiscard]] VERLA_INLINE R unit() const {
    return power_of_two<R>(exponent_ / 2) * power_of_two<R>(exponent_ - exponent_ / 2);
  }

 private:
  int exponent_;
  R first_;
  R second_;
};

}  // namespace verla::detail
