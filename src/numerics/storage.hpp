// Conversion between the types that memory holds and the types that arithmetic is done in, for host and device.
#pragma once

#include "numerics/scalar.hpp"
#include "verla/half.hpp"

namespace verla::detail {

/// The type that kernels compute in for the stored type S: float for Float16 and BFloat16, Complex<float> for
/// Complex32, and S itself otherwise.
template <class S>
using Widened = std::conditional_t<HalfScalar<std::remove_const_t<S>>, Native<Computed<S>>, std::remove_const_t<S>>;

/// Exact.
template <class S>
VERLA_INLINE Widened<S> widen(S x) {
  if constexpr (std::same_as<S, Complex32>) {
    return {widen(x.re), widen(x.im)};
#ifdef __CUDA_ARCH__
  } else if constexpr (std::same_as<S, Float16>) {
    float wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
    return wide;
#endif
  } else {
    return static_cast<Widened<S>>(x);
  }
}

/// Rounds to nearest, ties to even.
template <class S>
VERLA_INLINE S narrow(Widened<S> x) {
  S stored;
  if constexpr (std::same_as<S, Complex32>) {
    stored.re = narrow<Float16>(x.re);
    stored.im = narrow<Float16>(x.im);
#ifdef __CUDA_ARCH__
  } else if constexpr (std::same_as<S, Float16>) {
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(stored.bits) : "f"(x));
#if __CUDA_ARCH__ >= 800
  } else if constexpr (std::same_as<S, BFloat16>) {
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(stored.bits) : "f"(x));
#endif
#endif
  } else {
    stored = static_cast<S>(x);
  }
  return stored;
}

/// Calls `visit.template operator()<S>()` for the four computing types and the three 16-bit ones.
template <class Visitor>
void for_each_stored(Visitor visit) {
  for_each_scalar(visit);
  visit.template operator()<Float16>();
  visit.template operator()<BFloat16>();
  visit.template operator()<Complex32>();
}

}  // namespace verla::detail
