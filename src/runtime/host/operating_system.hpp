// Shared libraries and aligned memory. With the limits of memory_limits.hpp, they are all that differs between systems.
#pragma once

#include <filesystem>
#include <string>

#include "verla/scalar.hpp"

namespace verla::detail::cpu {

/// Where the shared library of this name would lie beside libverla.
std::filesystem::path beside_library(const std::string& name);

/// Loads it for good, and keeps its names from other libraries. Null if it does not load.
VERLA_API void* open_shared_library(const std::filesystem::path& path);

/// Null if it has none of that name.
VERLA_API void* symbol_in(void* library, const char* name);

/// Why one of those two has just given null.
VERLA_API std::string loading_error();

inline constexpr Index huge_page_bytes = Index{2} << 20;

/// Null if there is no room. Memory that is aligned to a huge page gets such pages, if the system has them.
void* try_to_allocate(Index bytes, Index alignment) noexcept;
void deallocate(void* memory) noexcept;

}  // namespace verla::detail::cpu
