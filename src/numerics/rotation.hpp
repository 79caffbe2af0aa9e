// The plane rotation that zeroes the second of two numbers.
#pragma once

#include "numerics/twofold.hpp"

namespace verla::detail {

template <class T>
struct Givens {
  Real<T> c;
  T s;
  T r;
};

/// x·2^exponent.
template <class T>
VERLA_INLINE T shifted(T x, int exponent) {
  return make_scalar<T>(std::ldexp(real_part(x), exponent), std::ldexp(imaginary_part(x), exponent));
}

/// Re(x·conj(y)).
template <class T>
VERLA_INLINE Twofold<Real<T>> real_inner_product(T x, T y) {
  using Wide = Twofold<Real<T>>;
  return Wide::product(real_part(x), real_part(y)) + Wide::product(imaginary_part(x), imaginary_part(y));
}

/// x·conj(y)·factor, rounded once.
template <class T>
VERLA_INLINE T scaled_inner_product(T x, T y, Twofold<Real<T>> factor) {
  const T turned = make_scalar<T>(imaginary_part(x), -real_part(x));  // −i·x
  return make_scalar<T>((real_inner_product(x, y) * factor).value(), (real_inner_product(turned, y) * factor).value());
}

/// With h = √(|a|² + |b|²) and u = a/|a|, or 1 if a is zero: c = |a|/h, s = u·conj(b)/h and r = u·h.
///
/// a and b are scaled each by its own power of two, so that neither's phase is lost however far apart they are. The
/// work is in twice the precision, because the square root of a sum near 1 rounds down more often than up, and the
/// bias in c² + |s|² would add up over a long sequence of rotations.
template <class T>
VERLA_INLINE Givens<T> make_givens(T a, T b) {
  using R = Real<T>;
  if (!is_finite(a) || !is_finite(b)) return {not_a_number<R>(), not_a_number<T>(), not_a_number<T>()};
  if (magnitude(b) == 0) return {1, T{}, a};

  const T one = make_scalar<T>(1);
  const bool has_a = magnitude(a) > 0;
  const int b_exponent = std::ilogb(magnitude(b));
  const int a_exponent = has_a ? std::ilogb(magnitude(a)) : b_exponent;
  const int exponent = greater(a_exponent, b_exponent);
  const T f = has_a ? shifted(a, -a_exponent) : one;
  const T g = shifted(b, -b_exponent);

  const T a_share = shifted(a, -exponent);  // may underflow only where it is negligible
  const T b_share = shifted(b, -exponent);
  const auto h_squared = real_inner_product(a_share, a_share) + real_inner_product(b_share, b_share);
  const auto f_squared = real_inner_product(f, f);
  const auto factor = (f_squared * h_squared).inverse_root();  // 1/(|f|·h)
  return {has_a ? std::ldexp((f_squared * factor).value(), a_exponent - exponent) : 0,
          shifted(scaled_inner_product(f, g, factor), b_exponent - exponent),
          shifted(scaled_inner_product(f, one, h_squared * factor), exponent)};
}

}  // namespace verla::detail
