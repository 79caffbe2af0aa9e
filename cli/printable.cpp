#include "printable.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace verla::cli {
namespace {

/// C0, DEL, C1, and the marks that end a line or reverse its direction. UTF-8 sorts as its characters do.
bool is_control(std::string_view c) {
  return c < " " || c == "\x7f" || (c >= "\xc2\x80" && c <= "\xc2\x9f") ||
         (c >= "\xe2\x80\xa8" && c <= "\xe2\x80\xae") || (c >= "\xe2\x81\xa6" && c <= "\xe2\x81\xa9");
}

int leading_ones(char byte) { return std::countl_one(static_cast<unsigned char>(byte)); }

}  // namespace

std::string printable(std::string_view text, std::string_view kept) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t length = leading_ones(text[0]);
    const std::string_view c = text.substr(0, std::max<std::size_t>(length, 1));
    const auto continues = [](char byte) { return leading_ones(byte) == 1; };
    const bool whole =
        length == 0 || (c.size() == length && c >= "\xc2" && c < "\xf5" && std::ranges::all_of(c.substr(1), continues));
    const bool safe = whole && (!is_control(c) || kept.find(c) != std::string_view::npos);
    shown += safe ? std::string(c) : fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    text.remove_prefix(safe ? c.size() : 1);
  }
  return shown;
}

}  // namespace verla::cli
