// A counter-based Gaussian generator: a value depends on its seed and its counter alone.
#pragma once

#include <cstdint>

#include "numerics/scalar.hpp"

namespace verla::detail {

/// SplitMix64's output function, with the constants published by Steele, Lea and Flood, and by Stafford.
VERLA_INLINE std::uint64_t scramble(std::uint64_t x) {
  x += 0x9e3779b97f4a7c15U;
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

/// A real or complex Gaussian with E|x|² = 1, by Box and Muller's method on two 24-bit uniform numbers.
template <class T>
VERLA_INLINE T gaussian(std::uint64_t seed, std::uint64_t counter) {
  constexpr float unit = 0x1p-24F;
  constexpr float two_pi = 6.2831853F;
  const std::uint64_t bits = scramble(scramble(seed) ^ counter);
  const float uniform = static_cast<float>((bits >> 40U) | 1U) * unit;
  const float angle = static_cast<float>(bits & 0xffffffU) * unit * two_pi;
  const float radius = std::sqrt((is_complex<T> ? -1.0F : -2.0F) * std::log(uniform));
  return make_scalar<T>(radius * std::cos(angle), radius * std::sin(angle));
}

}  // namespace verla::detail
