// The number types that Verla computes with.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <string_view>
#include <type_traits>

#define VERLA_API __attribute__((visibility("default")))

namespace verla {

/// Sizes, indices and strides.
using Index = std::int64_t;

template <class T>
concept Scalar = std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, std::complex<float>> ||
                 std::same_as<T, std::complex<double>>;

/// A scalar, const or not: what an input view may hold.
template <class T>
concept ReadableScalar = Scalar<std::remove_const_t<T>>;

namespace detail {
template <class T>
struct RealOf {
  using type = T;
};
template <class T>
  requires requires { typename T::value_type; }
struct RealOf<T> {
  using type = typename T::value_type;
};
}  // namespace detail

/// The type of the real part of T.
template <class T>
using Real = typename detail::RealOf<std::remove_const_t<T>>::type;

template <class T>
inline constexpr bool is_complex = !std::same_as<std::remove_const_t<T>, Real<T>>;

/// NumPy's name for T.
template <Scalar T>
inline constexpr std::string_view dtype_name =
    is_complex<T> ? (sizeof(T) == 8 ? "complex64" : "complex128") : (sizeof(T) == 4 ? "float32" : "float64");

}  // namespace verla
