// Numbers of about twice the working precision, as unevaluated sums (Dekker).
#pragma once

#include "numerics/wide_sum.hpp"

namespace verla::detail {

/// high + low, for numbers far from both ends of the range.
template <class R>
struct Twofold {
  R high;
  R low;

  /// Exact.
  VERLA_INLINE static Twofold product(R a, R b) {
    const R rounded = unfused_product(a, b);
    return {rounded, std::fma(a, b, -rounded)};
  }

  friend VERLA_INLINE Twofold operator+(Twofold a, Twofold b) {
    WideSum<R> total{a.high, a.low + b.low};
    total.add(b.high);
    return {total.sum, total.error};
  }

  friend VERLA_INLINE Twofold operator*(Twofold a, Twofold b) {
    const Twofold leading = product(a.high, b.high);
    return {leading.high, leading.low + (a.high * b.low + a.low * b.high)};
  }

  /// 1/√x for x > 0, by one Newton step from the working precision.
  [[nodiscard]] VERLA_INLINE Twofold inverse_root() const {
    const R guess = inverse_sqrt(high);
    const Twofold nearly_one = *this * product(guess, guess);
    return {guess, guess * ((1 - nearly_one.high) - nearly_one.low) / 2};
  }

  [[nodiscard]] VERLA_INLINE R value() const { return high + low; }

 private:
  /// nvcc would otherwise fuse the product into a later sum, which would then count its rounding error twice.
  VERLA_INLINE static R unfused_product(R a, R b) {
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(R) == 4) {
      return __fmul_rn(a, b);
    } else {
      return __dmul_rn(a, b);
    }
#else
    return a * b;
#endif
  }
};

}  // namespace verla::detail
