#include "io/refusal.hpp"

#include <fmt/core.h>

namespace verla::cli {

std::string located(std::string_view path, Index line, std::string_view cause) {
  return line == 0 ? fmt::format("{}: {}", path, cause) : fmt::format("{}: line {}: {}", path, line, cause);
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 48;
  std::string shown = "'";
  for (const char c : text.substr(0, longest)) {
    shown += c >= ' ' && c <= '~' ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return shown + (text.size() > longest ? "...'" : "'");
}

}  // namespace verla::cli
