#include "runtime/host/memory_limits.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <limits>

#include "verla/error.hpp"

namespace verla::detail::cpu {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();

/// The tightest limit from a group up to the root. In a container only the root may be visible.
double group_limit(const std::filesystem::path& mount, std::filesystem::path group, const char* name) {
  double least = unlimited;
  for (;; group = group.parent_path()) {
    double limit = 0;
    if (std::ifstream(mount / group / name) >> limit) least = std::min(least, limit);
    if (group.empty()) return least;
  }
}

}  // namespace

double physical_memory() {
  static const Index bytes = Index{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  return static_cast<double>(bytes > 0 ? bytes : std::numeric_limits<Index>::max());
}

/// Each line is "id:controllers:path", and version 2 of control groups names no controller.
double control_group_limit() {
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

double address_space_limit() {
  double least = unlimited;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
      least = std::min(least, static_cast<double>(limit.rlim_cur));
  }
  return least;
}

Index thread_stack_bytes() {
  pthread_attr_t attributes;
  std::size_t bytes = 0;
  pthread_attr_init(&attributes);
  pthread_attr_getstacksize(&attributes, &bytes);
  pthread_attr_destroy(&attributes);
  return static_cast<Index>(bytes);
}

bool has_room_for_threads(int count) {
  if (address_space_limit() == unlimited) return true;
  const auto bytes = static_cast<std::size_t>(2 * thread_stack_bytes() * count);  // as much again for their work
  void* const room = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return room != MAP_FAILED && munmap(room, bytes) == 0;
}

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
