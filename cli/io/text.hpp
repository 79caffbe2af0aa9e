// Words and numbers in text, whatever the locale.
#pragma once

#include <string>
#include <string_view>

#include "io/number.hpp"

namespace verla::cli {

inline constexpr std::size_t nowhere = std::string_view::npos;

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string_view trimmed(std::string_view text);
std::string lowercase(std::string_view text);

/// Removes the first word from `text` and returns it; empty if there is none.
std::string_view take_word(std::string_view& text);

/// A whole number, if all of `text` is one and it fits.
std::optional<Index> parse_index(std::string_view text);

/// Also takes NaN, Inf, and the exponent letters of Fortran (1D3) and Julia (1f3).
std::optional<Number> parse_real(std::string_view text);

/// Takes 1+2j, (1+2j), 1+2i, 1 + 2im, 1 + 2*I and 2j, but nothing without an imaginary unit.
std::optional<Number> parse_complex(std::string_view text);

/// "1.5" or "1.5-2j", in the fewest digits that read back as the same doubles.
std::string format_number(std::complex<double> value, bool complex);

}  // namespace verla::cli
