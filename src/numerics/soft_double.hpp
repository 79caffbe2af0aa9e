// IEEE 754's binary64 in integer arithmetic, for devices that have no double.
#pragma once

#include <bit>

#include "numerics/exponent.hpp"

// A kernel uses each operation in dozens of places, and the user waits while the driver compiles it.
#define VERLA_SOFT_OPERATION inline __attribute__((noinline))

namespace verla::detail::soft {

using Word = std::uint64_t;

template <class R>
inline constexpr Bits<R> sign_bit = ~(~Bits<R>{0} >> 1U);
template <class R>
inline constexpr Bits<R> infinite = static_cast<Bits<R>>(2 * exponent_bias<R> + 1) << fraction_bits<R>;
template <class R>
inline constexpr Bits<R> invalid = infinite<R> | infinite<R> >> 1U;

/// ±significand·2^exponent. If bits were lost, the lowest one is set, and lies at least 55 below the highest.
struct Parts {
  bool negative;
  Word significand;
  int exponent;

  /// With the highest bit set, unless it is zero.
  [[nodiscard]] VERLA_INLINE Parts normalized() const {
    const int zeros = __builtin_clzll(significand | 1U);
    return {negative, significand << zeros, exponent - zeros};
  }
};

/// Of the bits of a finite R.
template <class R>
VERLA_INLINE Parts parts_of(Bits<R> bits) {
  const Bits<R> size = bits & ~sign_bit<R>;
  const Bits<R> steps = greater<Bits<R>>(size >> fraction_bits<R>, 1) - 1;  // above the subnormal numbers
  return {bits != size, size - (steps << fraction_bits<R>),
          static_cast<int>(steps) + 1 - exponent_bias<R> - fraction_bits<R>};
}

/// x / 2^shift, whose lowest bit is set if any was lost.
VERLA_INLINE Word shifted_down(Word x, int shift) {
  const int bounded = lesser(shift, 63);
  return x >> bounded | static_cast<Word>(x >> bounded << bounded != x);
}

/// The bits of the nearest R, with ties to even.
template <class R>
VERLA_INLINE Bits<R> nearest(const Parts& parts) {
  const Parts x = parts.normalized();
  const Bits<R> sign = x.negative ? sign_bit<R> : 0;
  const int steps = x.exponent + 62 + exponent_bias<R>;
  if (x.significand == 0) return sign;
  if (steps >= 2 * exponent_bias<R>) return sign | infinite<R>;
  const Word quarters = shifted_down(x.significand, 61 - fraction_bits<R> + greater(-steps, 0));
  const Word units = (quarters + 1 + (quarters >> 2U & 1U)) >> 2U;
  return sign | static_cast<Bits<R>>((static_cast<Word>(greater(steps, 0)) << fraction_bits<R>)+units);
}

template <class To, class From>
VERLA_INLINE Bits<To> converted(Bits<From> bits) {
  const Bits<From> size = bits & ~sign_bit<From>;
  if (size < infinite<From>) return nearest<To>(parts_of<From>(bits));
  return (bits == size ? 0 : sign_bit<To>) | (size == infinite<From> ? infinite<To> : invalid<To>);
}

/// ⌊a·b / 2⁶⁴⌋
VERLA_INLINE Word high_product(Word a, Word b) {
  constexpr Word half = 0xffffffff;
  const Word first = (a >> 32U) * (b & half) + ((a & half) * (b & half) >> 32U);
  const Word second = (a & half) * (b >> 32U) + (first & half);
  return (a >> 32U) * (b >> 32U) + (first >> 32U) + (second >> 32U);
}

// The operations take and give the bits of doubles.

VERLA_INLINE Word size_of(Word x) { return x & ~sign_bit<double>; }

VERLA_SOFT_OPERATION std::uint32_t to_float(Word x) { return converted<float, double>(x); }

VERLA_SOFT_OPERATION Word sum(Word a, Word b) {
  constexpr int spare = 10;  // all but the bit for a carry
  const Word large = size_of(a) < size_of(b) ? b : a;
  const Word small = a ^ b ^ large;
  if (size_of(large) >= infinite<double>) return (a ^ b) == sign_bit<double> ? invalid<double> : large;
  const Parts x = parts_of<double>(large);
  const Parts y = parts_of<double>(small);
  const Word aligned = shifted_down(y.significand << spare, x.exponent - y.exponent);
  const Word total = (x.significand << spare) + (x.negative == y.negative ? aligned : 0 - aligned);
  return nearest<double>({x.negative && (total != 0 || y.negative), total, x.exponent - spare});
}

VERLA_SOFT_OPERATION Word product(Word a, Word b) {
  const Word sign = (a ^ b) & sign_bit<double>;
  if (const Word large = greater(size_of(a), size_of(b)); large >= infinite<double>)
    return lesser(size_of(a), size_of(b)) == 0 ? invalid<double> : sign | large;
  const Parts x = parts_of<double>(a).normalized();
  const Parts y = parts_of<double>(b).normalized();
  const auto lost = static_cast<Word>(x.significand * y.significand != 0);
  return nearest<double>({sign != 0, high_product(x.significand, y.significand) | lost, x.exponent + y.exponent + 64});
}

/// Long division, a bit at a time.
VERLA_SOFT_OPERATION Word quotient(Word a, Word b) {
  constexpr int digits = 57;
  const Word sign = (a ^ b) & sign_bit<double>;
  if (greater(size_of(a), size_of(b)) > infinite<double>) return invalid<double>;
  if (size_of(a) == infinite<double> || size_of(b) == 0)
    return size_of(a) == size_of(b) ? invalid<double> : sign | infinite<double>;
  if (size_of(b) == infinite<double>) return sign;
  const Parts x = parts_of<double>(a).normalized();
  const Parts y = parts_of<double>(b).normalized();
  const Word divisor = y.significand >> 1U;
  Word rest = x.significand >> 1U;
  Word found = 0;
  for (int digit = 0; digit < digits; ++digit) {
    const bool fits = rest >= divisor;
    found = 2 * found + static_cast<Word>(fits);
    rest = 2 * (fits ? rest - divisor : rest);
  }
  return nearest<double>({sign != 0, found | static_cast<Word>(rest != 0), x.exponent - y.exponent + 1 - digits});
}

/// The same for the square root, which brings down two bits at a time.
VERLA_SOFT_OPERATION Word root(Word a) {
  constexpr int digits = 56;
  if (size_of(a) == 0 || a == infinite<double>) return a;
  if (a > infinite<double>) return invalid<double>;
  const Parts x = parts_of<double>(a).normalized();
  const int odd = x.exponent % 2 == 0 ? 0 : 1;
  Word waiting = x.significand >> odd;
  Word rest = 0;
  Word found = 0;
  for (int digit = 0; digit < digits; ++digit, waiting <<= 2U) {
    rest = 4 * rest + (waiting >> 62U);
    const bool fits = rest > 4 * found;
    rest -= fits ? 4 * found + 1 : 0;
    found = 2 * found + static_cast<Word>(fits);
  }
  return nearest<double>({false, found | static_cast<Word>(rest != 0), (x.exponent + odd) / 2 + 32 - digits});
}

/// Laid out as a double, and rounded as one is. Only the bits of a NaN may differ.
struct Double {
  Word bits;

  Double() = default;

  consteval Double(double constant) : bits(std::bit_cast<Word>(constant)) {}
  VERLA_INLINE Double(float x) : bits(converted<double, float>(same_bits<std::uint32_t>(x))) {}
  VERLA_INLINE Double(int x) : Double(Index{x}) {}
  VERLA_INLINE Double(Index x)
      : bits(nearest<double>({x < 0, x < 0 ? 0 - static_cast<Word>(x) : static_cast<Word>(x), 0})) {}

  VERLA_INLINE static Double of(Word bits) { return same_bits<Double>(bits); }

  VERLA_INLINE explicit operator float() const { return same_bits<float>(to_float(bits)); }

  /// Towards zero, for a number that an Index holds.
  VERLA_INLINE explicit operator Index() const {
    const Parts x = parts_of<double>(bits);
    const Word size =
        x.exponent < 0 ? x.significand >> lesser(-x.exponent, 63) : x.significand << lesser(x.exponent, 63);
    return static_cast<Index>(x.negative ? 0 - size : size);
  }

  friend VERLA_INLINE Double operator-(Double a) { return of(a.bits ^ sign_bit<double>); }
  friend VERLA_INLINE Double operator+(Double a, Double b) { return of(sum(a.bits, b.bits)); }
  friend VERLA_INLINE Double operator-(Double a, Double b) { return a + -b; }
  friend VERLA_INLINE Double operator*(Double a, Double b) { return of(product(a.bits, b.bits)); }
  friend VERLA_INLINE Double operator/(Double a, Double b) { return of(quotient(a.bits, b.bits)); }
  friend VERLA_INLINE Double sqrt(Double a) { return of(root(a.bits)); }
  friend VERLA_INLINE Double fabs(Double a) { return of(size_of(a.bits)); }
  friend VERLA_INLINE bool isnan(Double a) { return size_of(a.bits) > infinite<double>; }

  friend VERLA_INLINE bool operator==(Double a, Double b) { return !isnan(a) && a.rank() == b.rank(); }
  friend VERLA_INLINE bool operator<(Double a, Double b) { return !isnan(a) && !isnan(b) && a.rank() < b.rank(); }
  friend VERLA_INLINE bool operator<=(Double a, Double b) { return a < b || a == b; }
  friend VERLA_INLINE bool operator>(Double a, Double b) { return b < a; }

 private:
  /// The place among all doubles, where both zeros have the same.
  [[nodiscard]] VERLA_INLINE Index rank() const {
    const auto size = static_cast<Index>(size_of(bits));
    return bits >= sign_bit<double> ? -size : size;
  }
};

}  // namespace verla::detail::soft
