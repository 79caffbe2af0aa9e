// The elementary functions of a soft::Double, each within two units in the last place.
#pragma once

#include <array>
#include <numbers>

#include "numerics/soft_double.hpp"

namespace verla::detail::soft {

/// For |x| ≤ π/4, the terms of Taylor's series beyond this degree are under 2⁻⁶².
inline constexpr int taylor_degree = 17;

inline constexpr auto inverse_factorials = [] {
  std::array<Word, taylor_degree + 1> all{};
  double factorial = 1;
  for (int k = 0; k <= taylor_degree; factorial *= ++k) all[k] = std::bit_cast<Word>(1 / factorial);
  return all;
}();

/// The sum of xᵏ / (first + k·step)!
VERLA_INLINE Double series(Double x, int first, int step) {
  Double total = 0;
  for (int k = taylor_degree - (taylor_degree - first) % step; k >= first; k -= step)
    total = total * x + Double::of(inverse_factorials[k]);
  return total;
}

/// 2ᵏ·exp(x − k·ln 2), where k times the high part of ln 2 is exact (Cody and Waite).
VERLA_INLINE Double exp(Double x) {
  constexpr Double beyond_range = 750.0;
  constexpr Double ln2_high = 0x1.62e42feep-1;
  constexpr Double ln2_low = 0x1.a39ef35793c76p-33;
  if (!(fabs(x) < beyond_range)) return x < 0 ? Double(0) : x + INFINITY;
  const auto k = static_cast<Index>(x * std::numbers::log2e + (x < 0 ? Double(-0.5) : Double(0.5)));
  return times_power_of_two(series(x - k * ln2_high - k * ln2_low, 0, 1), static_cast<int>(k));
}

/// The binary digits of 2/π, with 64 before the point, as far as the largest double needs them.
inline constexpr std::array<Word, 20> two_over_pi{0,
                                                  0xa2f9836e4e441529,
                                                  0xfc2757d1f534ddc0,
                                                  0xdb6295993c439041,
                                                  0xfe5163abdebbc561,
                                                  0xb7246e3a424dd2e0,
                                                  0x06492eea09d1921c,
                                                  0xfe1deb1cb129a73e,
                                                  0xe88235f52ebb4484,
                                                  0xe99c7026b45f7e41,
                                                  0x3991d639835339f4,
                                                  0x9c845f8bbdf9283b,
                                                  0x1ff897ffde05980f,
                                                  0xef2f118b5a0a6d1f,
                                                  0x6d367ecf27cb09b7,
                                                  0x4f463f669e5fea2d,
                                                  0x7527bac7ebe5f17b,
                                                  0x3d0739f78a5292ea,
                                                  0x6bfb5fb11f8d5d08,
                                                  0x56033046fc7b6bab};

/// quarters·π/2 + rest, give or take whole turns, with |rest| ≤ π/4.
struct Angle {
  unsigned quarters;
  Double rest;
};

/// Payne and Hanek's method, for a finite x ≥ 0. Earlier digits of 2/π would add whole turns, and 192 leave enough,
/// since no double is within 2⁻⁶¹ of a multiple of π/2.
VERLA_INLINE Angle reduced(Double x) {
  constexpr Word quarter_pi = 0xc90fdaa22168c235;  // times 2⁶⁴
  if (x < std::numbers::pi / 4) return {0, x};
  const Parts parts = parts_of<double>(x.bits);
  const auto digits = [skipped = parts.exponent + 62](int word) {
    const int at = skipped / 64 + word;
    return two_over_pi[at] << skipped % 64 | two_over_pi[at + 1] >> 1U >> (63 - skipped % 64);
  };
  // x·2/π, with two bits before the point and 126 after it.
  const Word carried = high_product(parts.significand, digits(2));
  const Word low = parts.significand * digits(1) + carried;
  const Word high =
      parts.significand * digits(0) + high_product(parts.significand, digits(1)) + static_cast<Word>(low < carried);

  const Word quarters = (high + (Word{1} << 61U)) >> 62U;
  const Word fraction = high - (quarters << 62U);
  const Word flip = 0 - (fraction >> 63U);
  const int zeros = __builtin_clzll((fraction ^ flip) | 1U);
  const Word size = (fraction ^ flip) << zeros | (low ^ flip) >> (64 - zeros);
  return {static_cast<unsigned>(quarters),
          Double::of(nearest<double>({flip != 0, high_product(size, quarter_pi), -61 - zeros}))};
}

/// sin(|x| + quarters·π/2)
VERLA_INLINE Double turned_sine(Double x, unsigned quarters) {
  if (!is_finite(x)) return NAN;
  const Angle angle = reduced(fabs(x));
  const unsigned turned = angle.quarters + quarters;
  const bool is_sine = turned % 2 == 0;
  const Double square = -angle.rest * angle.rest;
  const Double first = is_sine ? angle.rest : Double(1);
  const Double value = first + first * square * series(square, is_sine ? 3 : 2, 2);
  return turned % 4 < 2 ? value : -value;
}

VERLA_INLINE Double sin(Double x) { return turned_sine(x, x.bits >= sign_bit<double> ? 2 : 0); }
VERLA_INLINE Double cos(Double x) { return turned_sine(x, 1); }

VERLA_INLINE Double hypot(Double a, Double b) {
  if (fabs(a) == INFINITY || fabs(b) == INFINITY) return INFINITY;
  const int exponent = scale_exponent(greater(fabs(a), fabs(b)));
  const Double x = times_power_of_two(a, -exponent);
  const Double y = times_power_of_two(b, -exponent);
  return times_power_of_two(sqrt(x * x + y * y), exponent);
}

}  // namespace verla::detail::soft
