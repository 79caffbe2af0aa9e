// The 16-bit number types. They only store: routines that take them compute in float32 and round once.
#pragma once

#include <bit>
#include <complex>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "verla/scalar.hpp"

namespace verla {

namespace detail {

inline constexpr std::uint32_t float_sign = 0x80000000U;
inline constexpr std::uint32_t float_infinity = 0x7f800000U;

/// bits / 2^shift, to the nearest integer with ties to even. In a number's bits a carry moves on into the exponent.
constexpr std::uint32_t shift_to_nearest(std::uint32_t bits, unsigned shift) {
  return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1U)) >> shift;
}

}  // namespace detail

/// IEEE 754 binary16: 5 bits of exponent and 10 of fraction. The largest finite value is 65504.
struct VERLA_API Float16 {
  std::uint16_t bits;

  Float16() = default;

  /// Rounds to nearest, ties to even.
  constexpr explicit Float16(float x)
      : bits(static_cast<std::uint16_t>((std::bit_cast<std::uint32_t>(x) & detail::float_sign) >> 16U |
                                        rounded(std::bit_cast<std::uint32_t>(x) & ~detail::float_sign))) {}

  /// Exact.
  constexpr explicit operator float() const {
    const std::uint32_t size = bits & 0x7fffU;
    const std::uint32_t wide = size >= infinity ? size << dropped | detail::float_infinity
                               : size >= smallest_normal
                                   ? (size << dropped) + bias_gap
                                   : std::bit_cast<std::uint32_t>(static_cast<float>(size) * 0x1p-24F);
    return std::bit_cast<float>(wide | (bits & 0x8000U) << 16U);
  }

 private:
  static constexpr unsigned dropped = 13;                         // fraction bits that only float has
  static constexpr std::uint32_t bias_gap = (127U - 15U) << 23U;  // between the two exponent fields
  static constexpr std::uint32_t smallest_normal = 0x0400U;
  static constexpr std::uint32_t infinity = 0x7c00U;
  static constexpr std::uint32_t quiet_nan = 0x7e00U;

  /// The bits for those of a float without its sign.
  static constexpr std::uint32_t rounded(std::uint32_t size) {
    if (size > detail::float_infinity) return quiet_nan;
    if (size >= (infinity << dropped) + bias_gap) return infinity;
    if (size >= (smallest_normal << dropped) + bias_gap) return detail::shift_to_nearest(size - bias_gap, dropped);
    // A subnormal result counts units of 2⁻²⁴, and the float is its 24-bit significand times 2^(exponent − 150).
    const unsigned shift = 126 - (size >> 23U);
    return shift > 24 ? 0 : detail::shift_to_nearest((size & 0x7fffffU) | 0x800000U, shift);
  }
};

/// The upper half of a float32: 8 bits of exponent and 7 of fraction.
struct VERLA_API BFloat16 {
  std::uint16_t bits;

  BFloat16() = default;

  /// Rounds to nearest, ties to even.
  constexpr explicit BFloat16(float x) : bits(static_cast<std::uint16_t>(rounded(std::bit_cast<std::uint32_t>(x)))) {}

  /// Exact.
  constexpr explicit operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }

 private:
  static constexpr std::uint32_t quiet_bit = 0x0040U;

  static constexpr std::uint32_t rounded(std::uint32_t wide) {
    const bool is_nan = (wide & ~detail::float_sign) > detail::float_infinity;
    return is_nan ? wide >> 16U | quiet_bit : detail::shift_to_nearest(wide, 16);
  }
};

/// Two Float16, laid out and aligned as CUDA's half2 and PyTorch's complex32.
struct VERLA_API Complex32 {
  alignas(4) Float16 re;
  Float16 im;

  Complex32() = default;
  constexpr explicit Complex32(std::complex<float> z) : re(z.real()), im(z.imag()) {}
  constexpr explicit operator std::complex<float>() const { return {static_cast<float>(re), static_cast<float>(im)}; }
};

template <class T>
concept HalfScalar = std::same_as<T, Float16> || std::same_as<T, BFloat16> || std::same_as<T, Complex32>;

/// One of the seven floating-point types that memory may hold.
template <class T>
concept StoredScalar = Scalar<T> || HalfScalar<T>;

namespace detail {
/// A class, so that the condition stays out of the names of exported functions, where compilers spell it differently.
template <class T>
struct ComputedOf
    : std::conditional<std::same_as<T, Complex32>, std::complex<float>, std::conditional_t<HalfScalar<T>, float, T>> {};
}  // namespace detail

/// The Scalar in which arithmetic on a stored T is done.
template <class T>
using Computed = typename detail::ComputedOf<std::remove_const_t<T>>::type;

}  // namespace verla
