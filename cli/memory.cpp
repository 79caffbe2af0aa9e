#include "memory.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <limits>

#include "formats/text.hpp"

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

/// The tightest limit from a group up to the root. In a container only the root may be visible.
double group_limit(const std::filesystem::path& mount, std::filesystem::path group, const char* name) {
  double least = unlimited;
  for (;; group = group.parent_path()) {
    double limit = 0;
    if (std::ifstream(mount / group / name) >> limit) least = std::min(least, limit);
    if (group.empty()) return least;
  }
}

/// Each line is "id:controllers:path", and version 2 of control groups names no controller.
double control_group_memory() {
  std::ifstream file("/proc/self/cgroup");
  double least = unlimited;
  for (std::string id, controllers, path;
       std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, path);) {
    const std::filesystem::path group = std::filesystem::path(path).relative_path();
    if (controllers.empty()) least = std::min(least, group_limit("/sys/fs/cgroup", group, "memory.max"));
    if (controllers == "memory") {
      least = std::min(least, group_limit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
  }
  return least;
}

double address_space() {
  rlimit limit{};
  const bool limited = getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  return limited ? static_cast<double>(limit.rlim_cur) : unlimited;
}

}  // namespace

double available_memory() { return std::min({machine_memory(), control_group_memory(), address_space()}); }

std::string format_bytes(double bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= kibibyte && unit + 1 < units.size(); ++unit) bytes /= kibibyte;
  return fmt::format("{:.4g} {}", bytes, units.at(unit));
}

}  // namespace verla::cli
