#include "library.hpp"

#include <cstdio>
#include <optional>

#include "loader.hpp"

namespace verla::lapack {
namespace {

std::optional<Library> load() {
  void* const handle = open_libverla();
  const auto find = [handle]<class Function>(Function*& function, const char* name) {
    function = handle != nullptr ? reinterpret_cast<Function*>(function_in(handle, name)) : nullptr;
    return function != nullptr;
  };
  Library found{};
  found.handle = handle;
  if (find(found.message, "verla_message") && find(found.queue_create, "verla_queue_create") &&
      find(found.queue_device, "verla_queue_device") && find(found.queue_destroy, "verla_queue_destroy") &&
      find(found.eigh, "verla_eigh") && find(found.geqrf, "verla_geqrf") && find(found.ungqr, "verla_ungqr") &&
      find(found.unmqr, "verla_unmqr"))
    return found;
  std::fprintf(stderr, "verla-lapack: libverla does not load, so calls go unchecked to LAPACK: %s\n",
               why_not_loaded().c_str());
  return std::nullopt;
}

}  // namespace

const Library* library() {
  static const std::optional<Library> loaded = load();
  return loaded ? &*loaded : nullptr;
}

void* library_function(const char* name) {
  return library() != nullptr ? function_in(library()->handle, name) : nullptr;
}

}  // namespace verla::lapack
