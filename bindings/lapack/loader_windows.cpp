#include <windows.h>

#include <filesystem>
#include <system_error>

#include "loader.hpp"

namespace verla::lapack {

void* open_libverla() {
  HMODULE own = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     reinterpret_cast<LPCWSTR>(&open_libverla), &own);
  std::wstring file(UNICODE_STRING_MAX_CHARS, L'\0');
  file.resize(GetModuleFileNameW(own, file.data(), static_cast<DWORD>(file.size())));
  const std::filesystem::path path = std::filesystem::path(file).replace_filename(VERLA_LIBRARY_NAME);
  return LoadLibraryExW(path.c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);  // its runtimes may lie beside it
}

void* function_in(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

std::string why_not_loaded() { return std::system_category().message(static_cast<int>(GetLastError())); }

/// The linker bound the call to the drop-in alone.
void* displaced_routine(const char* /*name*/, const void* /*caller*/) { return nullptr; }

}  // namespace verla::lapack
