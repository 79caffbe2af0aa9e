#include <malloc.h>
#include <windows.h>

#include <limits>
#include <system_error>

#include "runtime/host/memory_limits.hpp"
#include "runtime/host/operating_system.hpp"

namespace verla::detail::cpu {

double physical_memory() {
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof status;
  GlobalMemoryStatusEx(&status);
  return static_cast<double>(status.ullTotalPhys);
}

// Windows grants no more than it can supply, so under any limit it is the allocation that fails.
double control_group_limit() { return std::numeric_limits<double>::infinity(); }
double address_space_limit() { return std::numeric_limits<double>::infinity(); }
bool has_room_for_threads(int /*count*/) { return true; }

/// The program's header sets it for all threads.
Index thread_stack_bytes() {
  const auto* const program = reinterpret_cast<const char*>(GetModuleHandleW(nullptr));
  const auto* const header = program + reinterpret_cast<const IMAGE_DOS_HEADER*>(program)->e_lfanew;
  return static_cast<Index>(reinterpret_cast<const IMAGE_NT_HEADERS*>(header)->OptionalHeader.SizeOfStackReserve);
}

std::filesystem::path beside_library(const std::string& name) {
  HMODULE own = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                     reinterpret_cast<LPCWSTR>(&beside_library), &own);
  std::wstring file(UNICODE_STRING_MAX_CHARS, L'\0');
  file.resize(GetModuleFileNameW(own, file.data(), static_cast<DWORD>(file.size())));
  return std::filesystem::path(file).replace_filename("lib" + name + ".dll");
}

void* open_shared_library(const std::filesystem::path& path) { return LoadLibraryW(path.c_str()); }

void* symbol_in(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

std::string loading_error() { return std::system_category().message(static_cast<int>(GetLastError())); }

void* try_to_allocate(Index bytes, Index alignment) noexcept { return _aligned_malloc(bytes, alignment); }

void deallocate(void* memory) noexcept { _aligned_free(memory); }

}  // namespace verla::detail::cpu
