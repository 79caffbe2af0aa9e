#include "runtime/system.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "verla/error.hpp"

namespace verla::detail {
namespace {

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

void* load_beside_library(const std::string& name, const char* symbol) {
  const std::filesystem::path path = library_folder / ("lib" + name + ".so");
  if (!std::filesystem::exists(path))
    throw DeviceError("this build has no such module: " + path.string() + " is missing");
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const address = library == nullptr ? nullptr : dlsym(library, symbol);
  if (address == nullptr) throw DeviceError("the module does not load: " + std::string(dlerror()));
  return address;
}

}  // namespace verla::detail
