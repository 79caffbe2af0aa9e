// Division that overflows or underflows only if the quotient does.
#pragma once

#include "numerics/scalar.hpp"

namespace verla::detail {

/// The power of two that moves a number of this magnitude away from both ends of the range.
template <class R>
VERLA_INLINE R headroom_factor(R size) {
  if (size > largest_finite<R> / 4) return R{0.25};
  return size < smallest_normal<R> / epsilon<R> ? 1 / (epsilon<R> * epsilon<R>) : R{1};
}

/// a / b. Complex numbers go by Smith's method, which never forms |b|², and is exact division when b is real.
template <class T>
VERLA_INLINE T quotient(T a, T b) {
  if constexpr (is_complex<T>) {
    using R = Real<T>;
    const R a_factor = headroom_factor(magnitude(a));
    const R b_factor = headroom_factor(magnitude(b));
    a = a * a_factor;
    b = b * b_factor;
    if (std::abs(b.re) < std::abs(b.im)) {  // multiply both by −i
      a = {a.im, -a.re};
      b = {b.im, -b.re};
    }
    const R slope = b.im / b.re;
    return T{a.re + a.im * slope, a.im - a.re * slope} / (b.re + b.im * slope) * (b_factor / a_factor);
  } else {
    return a / b;
  }
}

/// 1 / x for a normal x, without the branches that a GPU's division has for the others.
template <class R>
VERLA_INLINE R plain_reciprocal(R x) {
#ifdef __CUDA_ARCH__
  R y;
  if constexpr (sizeof(R) == 4) {
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
    return fmaf(fmaf(-x, y, 1.0F), y, y);
  } else {
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));  // twenty bits, which a step of third order makes sixty
    const R error = fma(-x, y, 1.0);
    return fma(fma(error, error, error), y, y);
  }
#else
  return 1 / x;
#endif
}

/// a / b, likewise, if that is in range too.
template <class R>
VERLA_INLINE R plain_quotient(R a, R b) {
#ifdef __CUDA_ARCH__
  const R inverse = plain_reciprocal(b);
  const R estimate = a * inverse;
  return fma(fma(-estimate, b, a), inverse, estimate);
#else
  return a / b;
#endif
}

}  // namespace verla::detail
