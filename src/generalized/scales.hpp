// The exact scaling of a pair: B̃ = D·B·D as for Cholesky's method, and Ã = 2⁻ˢ·D·A·D, or 2⁻ˢ·D⁻¹·A·D⁻¹ for the
// products, with its largest entry in [1, 2). Then λ = 2ˢ·λ̃. It goes by exponents, since D·A·D may be far beyond the
// range.
#pragma once

#include "hermitian/input.hpp"

namespace verla::detail {

/// For HermitianInput::entry.
struct ByPowerOfTwo {
  int exponent;

  template <class T>
  [[nodiscard]] VERLA_INLINE T apply(T x) const {
    if (greater(exponent, -exponent) < exponent_bias<Real<T>>) return x * power_of_two<Real<T>>(exponent);
    return times_power_of_two(x, exponent);
  }
};

/// The exponent of size·2^shift as a positive number, which a crew can raise. Zero stands for a size of zero.
template <class R>
struct ExponentMark {
  static constexpr int offset = 8 * exponent_bias<R>;

  VERLA_INLINE static R of(R size, int shift) {
    return size > 0 && is_finite(size) ? static_cast<R>(offset + exponent_of(size) + shift) : R{0};
  }

  VERLA_INLINE static int exponent(R mark) {
    return mark > 0 && mark < 2 * offset ? static_cast<int>(mark) - offset : 0;
  }
};

}  // namespace verla::detail
