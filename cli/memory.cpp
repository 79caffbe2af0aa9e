#include "memory.hpp"

#include <algorithm>
#include <fstream>
#include <limits>

#include "io/text.hpp"

namespace verla::cli {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();
constexpr double kibibyte = 1024;

double machine_memory() {
  std::ifstream file("/proc/meminfo");
  double available = unlimited;
  double swap = 0;
  for (std::string line; std::getline(file, line);) {
    std::string_view rest = line;
    const std::string_view key = take_word(rest);
    const double bytes = static_cast<double>(parse_index(take_word(rest)).value_or(0)) * kibibyte;
    if (key == "MemAvailable:") available = bytes;
    if (key == "SwapFree:") swap = bytes;
  }
  return available + swap;
}

}  // namespace

double available_memory() {
  return std::min({machine_memory(), detail::cpu::control_group_limit(), detail::cpu::address_space_limit()});
}

}  // namespace verla::cli
