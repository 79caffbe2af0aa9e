#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <limits>

#include "runtime/host/memory_limits.hpp"
#include "runtime/host/operating_system.hpp"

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

std::filesystem::path find_library_folder() noexcept {
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(&find_library_folder), &info);
  std::error_code ignored;
  return std::filesystem::weakly_canonical(info.dli_fname, ignored).parent_path();
}

// Found at load time: the loader's path may be relative to a working directory that the program later leaves.
// It outlives the program's exit handlers.
const std::filesystem::path& library_folder = *new std::filesystem::path(find_library_folder());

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

std::filesystem::path beside_library(const std::string& name) { return library_folder / ("lib" + name + ".so"); }

void* open_shared_library(const std::filesystem::path& path) { return dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL); }

void* symbol_in(void* library, const char* name) { return dlsym(library, name); }

std::string loading_error() { return dlerror(); }

void* try_to_allocate(Index bytes, Index alignment) noexcept {
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment, bytes) != 0) return nullptr;
  if (alignment == huge_page_bytes) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

void deallocate(void* memory) noexcept { std::free(memory); }

}  // namespace verla::detail::cpu
