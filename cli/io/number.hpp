// A number as a file holds it.
#pragma once

#include <cmath>
#include <complex>
#include <optional>
#include <utility>

#include "verla/scalar.hpp"

namespace verla::cli {

struct Number {
  std::complex<double> value{};
  std::optional<Index> whole{};  ///< The value exactly, if it is an integer that fits.
  bool missing = false;          ///< An empty cell, NA or a fill value. Its value is NaN.
  bool out_of_range = false;     ///< A double holds 0 or Inf in its place.
};

/// From here on a double may stand for another integer than the one in the file.
inline constexpr double first_inexact = 0x1p53;
inline constexpr Number missing_number{.value = NAN, .missing = true};

template <class T>
Number number_of(T stored) {
  const auto value = static_cast<double>(stored);
  if constexpr (std::is_integral_v<T>) {
    return {.value = value, .whole = std::in_range<Index>(stored) ? std::optional<Index>(stored) : std::nullopt};
  }
  return {.value = value, .out_of_range = (value == 0 || std::isinf(value)) && value != stored};
}

inline Number complex_of(const Number& real, const Number& imaginary) {
  return {.value = {real.value.real(), imaginary.value.real()},
          .out_of_range = real.out_of_range || imaginary.out_of_range};
}

}  // namespace verla::cli
