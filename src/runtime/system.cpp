#include "runtime/system.hpp"

#include "runtime/host/operating_system.hpp"
#include "verla/error.hpp"

namespace verla::detail {
void* load_beside_library(const std::string& name, const char* symbol) {
  const std::filesystem::path path = cpu::beside_library(name);
  if (!std::filesystem::exists(path))
    throw DeviceError("this build has no such module: " + path.string() + " is missing");
  void* const library = cpu::open_shared_library(path);
  void* const address = library == nullptr ? nullptr : cpu::symbol_in(library, symbol);
  if (address == nullptr) throw DeviceError("the module does not load: " + cpu::loading_error());
  return address;
}

}  // namespace verla::detail
