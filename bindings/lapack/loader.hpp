// What the drop-in asks of the system's loader.
#pragma once

#include <string>

namespace verla::lapack {

/// The one in the drop-in's own folder, for good. Null if it does not load.
void* open_libverla();

/// Null if the library has none of that name.
void* function_in(void* library, const char* name);

/// Why one of those two has just given null.
std::string why_not_loaded();

/// The routine that the code at `caller` would have reached without the drop-in; null if there is none.
void* displaced_routine(const char* name, const void* caller);

}  // namespace verla::lapack
