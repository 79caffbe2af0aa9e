#include "sparse_input.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

namespace verla::cli {
namespace {

bool overflowed(double given, double kept) { return std::isfinite(given) && !std::isfinite(kept); }

}  // namespace

Type default_type(const Header& header) {
  return header.integers ? Type::int64 : with_type(header.dtype, []<class T>(T) { return type_of<T>; });
}

template <class T>
T Coordinates::narrowed(const Entry& entry) {
  const double real = entry.value.real();
  const auto refuse = [&](std::string_view verb) {
    input_.refuse_entry(entry, fmt::format(", which {} {}; choose another --dtype", verb, to_string(type_)));
  };
  if (!holds_complex(type_) && entry.value.imag() != 0) refuse("would lose its imaginary part in");
  if constexpr (std::is_integral_v<T>) {
    if (!entry.whole && !(std::abs(real) < first_inexact && std::trunc(real) == real)) refuse("is not exact in");
    const Index whole = entry.whole ? *entry.whole : static_cast<Index>(real);
    if (!std::in_range<T>(whole)) refuse("overflows");
    return static_cast<T>(whole);
  } else {
    using Wide = Computed<T>;
    T stored;
    if constexpr (is_complex<Wide>) {
      stored = T(static_cast<Wide>(entry.value));
    } else {
      stored = T(static_cast<Wide>(real));
    }
    const std::complex<double> kept(static_cast<Wide>(stored));
    if (overflowed(real, kept.real()) || overflowed(entry.value.imag(), kept.imag())) refuse("overflows");
    if (kept == 0.0) ++underflows_;
    return stored;
  }
}

void Coordinates::add(const Entry& entry) {
  if (entry.missing) input_.refuse_entry(entry, "; write 0 or NaN there");
  input_.require_in_range(entry);
  if (entry.value == 0.0) return;
  rows_.push_back(entry.row);
  cols_.push_back(entry.col);
  with_type(type_, [&]<class T>() {
    const T value = narrowed<T>(entry);
    if constexpr (std::is_integral_v<T>) rounded_.push_back(entry.value.real());
    const auto bytes = std::as_bytes(std::span(&value, 1));
    values_.insert(values_.end(), bytes.begin(), bytes.end());
  });
}

sparse::View Coordinates::view() const {
  return sparse::coo(input_.header().rows, input_.header().cols, rows_, cols_,
                     {values_.data(), std::ssize(rows_), type_});
}

sparse::View Coordinates::rounded() const {
  return sparse::coo(input_.header().rows, input_.header().cols, rows_, cols_,
                     {rounded_.data(), std::ssize(rounded_), Type::float64});
}

}  // namespace verla::cli
