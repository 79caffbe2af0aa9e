// Loading shared libraries, which is specific to the operating system.
#pragma once

#include <string>

namespace verla::detail {

/// Loads the shared library lib<name> from libverla's own folder, for good, and returns a symbol of it.
/// Throws DeviceError with the reason.
void* load_beside_library(const std::string& name, const char* symbol);

}  // namespace verla::detail
