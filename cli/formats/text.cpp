#include "formats/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

namespace verla::cli {
namespace {

/// Removes a sign and returns its factor, or 0 if there is none. Word processors write the minus as U+2212.
int take_sign(std::string_view& text) {
  for (const std::string_view sign : {"+", "-", "\xe2\x88\x92"}) {
    if (text.starts_with(sign)) {
      text.remove_prefix(sign.size());
      return sign == "+" ? 1 : -1;
    }
  }
  return 0;
}

/// The length of an exponent such as "D+03" at the start of `text`, or 0.
std::size_t foreign_exponent_length(std::string_view text) {
  if (text.size() < 2 || (text[0] != 'D' && text[0] != 'd' && text[0] != 'f')) return 0;
  const std::size_t digits = text[1] == '+' || text[1] == '-' ? 2 : 1;
  std::size_t end = digits;
  while (end < text.size() && is_digit(text[end])) ++end;
  return end > digits ? end : 0;
}

/// Removes a real number from the start of `text`.
std::optional<double> take_real(std::string_view& text) {
  const double sign = take_sign(text) < 0 ? -1 : 1;
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::invalid_argument || text.starts_with('-')) return std::nullopt;

  const auto plain = static_cast<std::size_t>(end - text.data());
  const std::size_t exponent = foreign_exponent_length(text.substr(plain));
  // from_chars knows no other exponent letter, and does not tell overflow from underflow.
  if (exponent > 0 || error == std::errc::result_out_of_range) {
    std::string spelled(text.substr(0, plain + exponent));
    if (exponent > 0) spelled[plain] = 'e';
    char* stop = nullptr;
    value = std::strtod(spelled.c_str(), &stop);
    if (*stop != '\0') return std::nullopt;
  }
  text.remove_prefix(plain + exponent);
  return sign * value;
}

bool is_imaginary_unit(std::string_view text) {
  if (text.starts_with('*')) text.remove_prefix(1);
  return text == "j" || text == "i" || text == "im" || text == "J" || text == "I";
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string_view take_word(std::string_view& text) {
  text = trimmed(text);
  const auto length = static_cast<std::size_t>(std::ranges::find_if(text, is_blank) - text.begin());
  const std::string_view word = text.substr(0, length);
  text.remove_prefix(length);
  return word;
}

std::optional<Index> parse_index(std::string_view text) {
  Index value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<double> parse_real(std::string_view text) {
  const auto value = take_real(text);
  return text.empty() ? value : std::nullopt;
}

std::optional<std::complex<double>> parse_complex(std::string_view text) {
  if (text.starts_with('(') && text.ends_with(')')) text = trimmed(text.substr(1, text.size() - 2));
  const auto first = take_real(text);
  if (!first) return std::nullopt;
  if (is_imaginary_unit(text)) return std::complex(0.0, *first);

  text = trimmed(text);
  const int sign = take_sign(text);
  text = trimmed(text);
  const auto second = take_real(text);
  if (sign == 0 || !second || !is_imaginary_unit(text)) return std::nullopt;
  return std::complex(*first, sign * *second);
}

std::string format_number(std::complex<double> value, bool complex) {
  return complex ? fmt::format("{}{:+}j", value.real(), value.imag()) : fmt::format("{}", value.real());
}

}  // namespace verla::cli
