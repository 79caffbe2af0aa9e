// The four types that Verla computes in, and that of whole numbers among its results, as a run-time value.
#pragma once

#include <complex>
#include <cstdint>
#include <string_view>

#include "verla/scalar.hpp"

namespace verla::cli {

enum class Dtype : std::uint8_t { float32, float64, complex64, complex128, int64 };

constexpr Dtype make_dtype(bool complex, bool single) {
  if (complex) return single ? Dtype::complex64 : Dtype::complex128;
  return single ? Dtype::float32 : Dtype::float64;
}

template <class T>
inline constexpr Dtype dtype_of = make_dtype(is_complex<T>, std::same_as<Real<T>, float>);
template <>
inline constexpr Dtype dtype_of<Index> = Dtype::int64;

constexpr bool holds_complex(Dtype dtype) { return dtype == Dtype::complex64 || dtype == Dtype::complex128; }
constexpr bool holds_single(Dtype dtype) { return dtype == Dtype::float32 || dtype == Dtype::complex64; }

/// Calls `function` with a zero of the type that `dtype` names, which is one of the four.
template <class Function>
constexpr auto with_type(Dtype dtype, Function function) {
  if (dtype == Dtype::float32) return function(float{});
  if (dtype == Dtype::float64) return function(double{});
  if (dtype == Dtype::complex64) return function(std::complex<float>{});
  return function(std::complex<double>{});
}

constexpr std::string_view name_of(Dtype dtype) {
  return dtype == Dtype::int64 ? "int64" : with_type(dtype, []<class T>(T) { return dtype_name<T>; });
}

constexpr std::size_t size_of(Dtype dtype) {
  return dtype == Dtype::int64 ? sizeof(Index) : with_type(dtype, []<class T>(T) { return sizeof(T); });
}

}  // namespace verla::cli
