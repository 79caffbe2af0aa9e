// Text from the user or a file, made safe for a terminal.
#pragma once

#include <string>
#include <string_view>

namespace verla::cli {

/// Spells out, as \x1b, the bytes of control characters and those that are not UTF-8. `kept` are left as they are.
std::string printable(std::string_view text, std::string_view kept = "");

}  // namespace verla::cli
