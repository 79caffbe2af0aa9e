#include <dlfcn.h>

#include <cstdlib>
#include <memory>

#include "loader.hpp"

namespace verla::lapack {
namespace {

Dl_info object_at(const void* address) {
  Dl_info info{};
  dladdr(address, &info);
  return info;
}

Dl_info drop_in() { return object_at(reinterpret_cast<void*>(&object_at)); }

/// It outlives the program's exit handlers.
const std::string& library_path() {
  static const auto* const path = [] {
    const std::unique_ptr<char, void (*)(void*)> own(realpath(drop_in().dli_fname, nullptr), std::free);
    const std::string name = own != nullptr ? own.get() : "";
    return new std::string(name.substr(0, name.rfind('/') + 1) + VERLA_LIBRARY_NAME);
  }();
  return *path;
}

/// LD_PRELOAD may be relative to a working directory that the program later leaves.
[[gnu::constructor]] void find_library() { library_path(); }

}  // namespace

void* open_libverla() {
  // Asked for from here, these are looked for on the program's own path, which that of libverla would hide.
  for (const char* runtime : {"libgcc_s.so.1", "libstdc++.so.6", "libgomp.so.1"}) dlopen(runtime, RTLD_LAZY);
  return dlopen(library_path().c_str(), RTLD_NOW);
}

void* function_in(void* library, const char* name) { return dlsym(library, name); }

std::string why_not_loaded() { return dlerror(); }

void* displaced_routine(const char* name, const void* caller) {
  if (void* const next = dlsym(RTLD_NEXT, name)) return next;
  // A plug-in, such as one of R's or Python's, keeps its LAPACK to itself.
  void* const plug_in = dlopen(object_at(caller).dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (plug_in == nullptr) return nullptr;
  void* const routine = dlsym(plug_in, name);
  dlclose(plug_in);
  return object_at(routine).dli_fbase != drop_in().dli_fbase ? routine : nullptr;
}

}  // namespace verla::lapack
