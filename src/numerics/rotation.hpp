// The plane rotation that zeroes the second of two numbers.
// With real c, [c s; −conj(s) c]·(a, b) = (r, 0). See Anderson, Safe scaling in the level 1 BLAS (2017).
#pragma once

#include "numerics/exponent.hpp"
#include "numerics/twofold.hpp"

namespace verla::detail {

template <class T>
struct Givens {
  Real<T> c;
  T s;
  T r;
};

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
  const int b_exponent = exponent_of(magnitude(b));
  const int a_exponent = has_a ? exponent_of(magnitude(a)) : b_exponent;
  const int exponent = greater(a_exponent, b_exponent);
  const T f = has_a ? times_power_of_two(a, -a_exponent) : one;
  const T g = times_power_of_two(b, -b_exponent);

  const T a_share = times_power_of_two(a, -exponent);  // may underflow only where it is negligible
  const T b_share = times_power_of_two(b, -exponent);
  const auto h_squared = real_inner_product(a_share, a_share) + real_inner_product(b_share, b_share);
  const auto f_squared = real_inner_product(f, f);
  const auto factor = (f_squared * h_squared).inverse_root();  // 1/(|f|·h)
  return {has_a ? times_power_of_two((f_squared * factor).value(), a_exponent - exponent) : 0,
          times_power_of_two(scaled_inner_product(f, g, factor), b_exponent - exponent),
          times_power_of_two(scaled_inner_product(f, one, h_squared * factor), exponent)};
}

}  // namespace verla::detail
