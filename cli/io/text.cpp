#include "io/text.hpp"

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

/// Removes a real number from the start of `text`.
std::optional<Number> take_real(std::string_view& text) {
  const int sign = take_sign(text) < 0 ? -1 : 1;
  double value = 0;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::invalid_argument || text.starts_with('-')) return std::nullopt;
  std::size_t length = end - text.data();
  // from_chars knows no other exponent letter, and does not tell overflow from underflow.
  const bool foreign = length < text.size() && std::string_view("Ddf").find(text[length]) != nowhere;
  if (foreign || error != std::errc{}) {
    std::string spelled(text);
    if (foreign) spelled[length] = 'e';
    const auto again = std::from_chars(spelled.data(), spelled.data() + spelled.size(), value);
    if (again.ec != std::errc{}) value = std::strtod(spelled.c_str(), nullptr);
    length = again.ptr - spelled.data();
    error = again.ec;
  }
  text.remove_prefix(length);
  return Number{.value = sign * value, .out_of_range = error != std::errc{} && (value == 0 || std::isinf(value))};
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
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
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

std::optional<Number> parse_real(std::string_view text) {
  if (const auto whole = parse_index(text); whole && (*whole != 0 || text[0] != '-')) return number_of(*whole);
  const auto number = take_real(text);
  return text.empty() ? number : std::nullopt;
}

std::optional<Number> parse_complex(std::string_view text) {
  if (text.starts_with('(') && text.ends_with(')')) text = trimmed(text.substr(1, text.size() - 2));
  const auto first = take_real(text);
  if (!first) return std::nullopt;
  if (is_imaginary_unit(text)) return complex_of({}, *first);

  const int sign = take_sign(text = trimmed(text));
  auto second = take_real(text = trimmed(text));
  if (sign == 0 || !second || !is_imaginary_unit(text)) return std::nullopt;
  second->value *= sign;
  return complex_of(*first, *second);
}

std::string format_number(std::complex<double> value, bool complex) {
  return complex ? fmt::format("{}{:+}j", value.real(), value.imag()) : fmt::format("{}", value.real());
}

}  // namespace verla::cli
