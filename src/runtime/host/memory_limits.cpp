#include "runtime/host/memory_limits.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include "verla/error.hpp"

namespace verla::detail::cpu {
std::string format_bytes(double bytes) {
  constexpr double kibibyte = 1024;
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= kibibyte && unit + 1 < units.size(); ++unit) bytes /= kibibyte;
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.4g %s", bytes, units.at(unit));
  return text.data();
}

void refuse_memory(Index bytes) {
  const double machine = physical_memory();
  const double limit = std::min(control_group_limit(), address_space_limit());
  throw OutOfMemory("out of memory on cpu: " + std::to_string(bytes) + " more bytes (" +
                    format_bytes(static_cast<double>(bytes)) + ") are needed, and " +
                    (limit < machine ? "the process is limited to " : "the machine has ") +
                    format_bytes(std::min(limit, machine)) + " in all");
}

}  // namespace verla::detail::cpu
