// The four types as a run-time value, so that a case is compiled once and not four times.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <limits>
#include <string_view>

#include "verla/scalar.hpp"

namespace verla::specimens {

enum class Dtype : std::uint8_t { float32, float64, complex64, complex128 };

inline constexpr std::array all_dtypes{Dtype::float32, Dtype::float64, Dtype::complex64, Dtype::complex128};

/// Returns `visit.template operator()<T>()` for the type that `dtype` names.
template <class Visitor>
decltype(auto) dispatch(Dtype dtype, Visitor visit) {
  if (dtype == Dtype::float32) return visit.template operator()<float>();
  if (dtype == Dtype::float64) return visit.template operator()<double>();
  if (dtype == Dtype::complex64) return visit.template operator()<std::complex<float>>();
  return visit.template operator()<std::complex<double>>();
}

struct Traits {
  std::string_view name;
  Index bytes;
  bool complex;
  bool single;
  Dtype real;
  double epsilon;
  double tiny;  ///< The smallest normal number.
  double huge;  ///< The largest finite number.
};

inline Traits traits(Dtype dtype) {
  return dispatch(dtype, []<class T>() {
    using Limits = std::numeric_limits<Real<T>>;
    constexpr bool single = std::same_as<Real<T>, float>;
    constexpr Dtype real = single ? Dtype::float32 : Dtype::float64;
    return Traits{dtype_name<T>, sizeof(T),         is_complex<T>, single,
                  real,          Limits::epsilon(), Limits::min(), Limits::max()};
  });
}

/// The nearest T; a real type drops the imaginary part.
template <class T>
T narrow(std::complex<double> x) {
  if constexpr (is_complex<T>) {
    return static_cast<T>(x);
  } else {
    return static_cast<T>(x.real());
  }
}

}  // namespace verla::specimens
