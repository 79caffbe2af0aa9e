// Real and complex arithmetic for host and device.
#pragma once

#include <cfloat>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "verla/scalar.hpp"

// Always inlined, so that a copy built for one instruction set is never linked into code built for another.
#ifdef __CUDACC__
#define VERLA_INLINE __host__ __device__ __forceinline__
#define VERLA_COMPLEX_ALIGNMENT(R) alignas(2 * sizeof(R))
#elif defined(VERLA_PLAIN_INLINE)
#define VERLA_INLINE inline
#define VERLA_COMPLEX_ALIGNMENT(R)
#else
#define VERLA_INLINE inline __attribute__((always_inline))
#define VERLA_COMPLEX_ALIGNMENT(R)
#endif

namespace verla::detail {

/// Laid out as std::complex, but trivial and with the plain product formula. CUDA loads one in a single access and
/// so aligns it more strictly than the host does: pass it to a module by pointer, never by value.
template <class R>
struct VERLA_COMPLEX_ALIGNMENT(R) Complex {
  using value_type = R;
  R re;
  R im;

  friend VERLA_INLINE Complex operator-(Complex a) { return {-a.re, -a.im}; }
  friend VERLA_INLINE Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend VERLA_INLINE Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  friend VERLA_INLINE Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  friend VERLA_INLINE Complex operator*(R a, Complex b) { return {a * b.re, a * b.im}; }
  friend VERLA_INLINE Complex operator*(Complex a, R b) { return {a.re * b, a.im * b}; }
  friend VERLA_INLINE Complex operator/(Complex a, R b) { return {a.re / b, a.im / b}; }
  VERLA_INLINE Complex& operator+=(Complex b) { return *this = *this + b; }
  VERLA_INLINE Complex& operator-=(Complex b) { return *this = *this - b; }
};

/// The type that kernels use for the public type T.
template <class T>
using Native = std::conditional_t<is_complex<T>,
                                  std::conditional_t<std::is_const_v<T>, const Complex<Real<T>>, Complex<Real<T>>>, T>;

/// Calls `visit.template operator()<T>()` for the two real types, or for all four.
template <class Visitor>
void for_each_real(Visitor visit) {
  visit.template operator()<float>();
  visit.template operator()<double>();
}
template <class Visitor>
void for_each_scalar(Visitor visit) {
  for_each_real(visit);
  visit.template operator()<Complex<float>>();
  visit.template operator()<Complex<double>>();
}

/// Expands `apply` for the four types, as explicit instantiations need.
#define VERLA_FOR_EACH_SCALAR(apply) apply(float) apply(double) apply(Complex<float>) apply(Complex<double>)

template <class R>
inline constexpr R epsilon = sizeof(R) == 4 ? FLT_EPSILON : DBL_EPSILON;
template <class R>
inline constexpr R smallest_normal = sizeof(R) == 4 ? FLT_MIN : DBL_MIN;
template <class R>
inline constexpr R largest_finite = sizeof(R) == 4 ? FLT_MAX : DBL_MAX;

/// A sum of squares at least this large has lost less than a rounding error to terms that underflowed.
template <class R>
inline constexpr R smallest_safe_square = smallest_normal<R> / epsilon<R>;

template <class T>
VERLA_INLINE T make_scalar(Real<T> re, [[maybe_unused]] Real<T> im = Real<T>()) {
  if constexpr (is_complex<T>) {
    return {re, im};
  } else {
    return re;
  }
}

template <class T>
VERLA_INLINE Real<T> real_part(T x) {
  if constexpr (is_complex<T>) {
    return x.re;
  } else {
    return x;
  }
}

template <class T>
VERLA_INLINE Real<T> imaginary_part([[maybe_unused]] T x) {
  if constexpr (is_complex<T>) {
    return x.im;
  } else {
    return T{};
  }
}

template <class T>
VERLA_INLINE T conjugate(T x) {
  return make_scalar<T>(real_part(x), -imaginary_part(x));
}

template <class T>
VERLA_INLINE T conjugate_if(bool wanted, T x) {
  return wanted ? conjugate(x) : x;
}

/// |x|²
template <class T>
VERLA_INLINE Real<T> squared_modulus(T x) {
  if constexpr (is_complex<T>) {
    return x.re * x.re + x.im * x.im;
  } else {
    return x * x;
  }
}

/// sum + a·b, ordered so that every product can fuse with an addition.
template <class T>
VERLA_INLINE T add_product(T sum, T a, T b) {
  if constexpr (is_complex<T>) {
    return {sum.re + a.re * b.re - a.im * b.im, sum.im + a.re * b.im + a.im * b.re};
  } else {
    return sum + a * b;
  }
}

template <class T>
VERLA_INLINE T not_a_number() {
  return make_scalar<T>(NAN, NAN);
}

template <class N>
VERLA_INLINE constexpr N lesser(N a, N b) {
  return b < a ? b : a;
}

template <class N>
VERLA_INLINE constexpr N greater(N a, N b) {
  return a < b ? b : a;
}

template <class T>
VERLA_INLINE void exchange(T& a, T& b) {
  const T held = a;
  a = b;
  b = held;
}

/// ⌈a / b⌉ for a ≥ 0 and b > 0.
VERLA_INLINE constexpr Index divide_up(Index a, Index b) { return (a + b - 1) / b; }

/// The unsigned integer as wide as R.
template <class R>
using Bits = std::conditional_t<sizeof(R) == 4, std::uint32_t, std::uint64_t>;

template <class To, class From>
VERLA_INLINE To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(to));
  return to;
}

/// The larger of two numbers whose sign bits are clear, where NaN is the largest of all and so is never dropped.
template <class R>
VERLA_INLINE R greater_magnitude(R a, R b) {
  return same_bits<R>(greater(same_bits<Bits<R>>(a), same_bits<Bits<R>>(b)));
}

/// max(|re|, |im|): within √2 of the modulus, never overflows, and is not finite if x is not.
template <class T>
VERLA_INLINE Real<T> magnitude(T x) {
  using R = Real<T>;
  constexpr Bits<R> all_but_sign = ~Bits<R>{0} >> 1U;
  return same_bits<R>(
      greater(same_bits<Bits<R>>(real_part(x)) & all_but_sign, same_bits<Bits<R>>(imaginary_part(x)) & all_but_sign));
}

template <class T>
VERLA_INLINE bool is_finite(T x) {
  return magnitude(x) <= largest_finite<Real<T>>;
}

/// An integer that orders as x does. The order is total, so ranks form a permutation even among NaNs.
template <class R>
VERLA_INLINE Bits<R> sort_key(R x) {
  constexpr Bits<R> sign = ~(~Bits<R>{0} >> 1U);
  const auto bits = same_bits<Bits<R>>(x);
  return (bits & sign) != 0 ? ~bits : bits | sign;
}

/// Whether x, at position i, comes before y, at position j, in a stable sort.
template <class R>
VERLA_INLINE bool precedes(R x, int i, R y, int j) {
  return sort_key(x) < sort_key(y) || (sort_key(x) == sort_key(y) && i < j);
}

/// 1/√x for a normal x > 0, to about one unit in the last place.
template <class R>
VERLA_INLINE R inverse_sqrt(R x) {
#ifdef __CUDA_ARCH__
  // The hardware's estimates, without the library's branches for numbers that are not normal.
  R y;
  if constexpr (sizeof(R) == 4) {
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));  // two units off, and biased: one Newton step mends both
    return fmaf(fmaf(-x * y, y, 1.0F), 0.5F * y, y);
  } else {
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));  // twenty bits, which a step of third order makes sixty
    const R error = fma(-x * y, y, 1.0);
    return fma(fma(0.375, error, 0.5), error * y, y);
  }
#else
  return 1 / std::sqrt(x);
#endif
}

}  // namespace verla::detail
