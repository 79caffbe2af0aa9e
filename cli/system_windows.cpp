#include <direct.h>
#include <fcntl.h>
#include <io.h>
#include <windows.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "system.hpp"

namespace verla::cli {

/// The console has a code page of its own, which the manifest does not set and which outlasts the process.
void prepare_process() {
  static const UINT before = GetConsoleOutputCP();
  SetConsoleOutputCP(CP_UTF8);
  std::atexit([] { SetConsoleOutputCP(before); });
}

bool may_write_in(const std::filesystem::path& folder) { return _waccess(folder.c_str(), W_OK) == 0; }

std::filesystem::path make_new_folder(const std::filesystem::path& pattern) {
  std::wstring name = pattern.native();
  if (_wmktemp(name.data()) == nullptr || _wmkdir(name.c_str()) != 0)
    throw std::system_error(errno, std::generic_category());
  return name;
}

void flush_to_disk(const std::filesystem::path& path) {
  const int descriptor = _wopen(path.c_str(), _O_WRONLY | _O_BINARY);
  const int error = descriptor < 0 || _commit(descriptor) != 0 ? errno : 0;
  if (descriptor >= 0) _close(descriptor);
  if (error != 0) throw std::system_error(error, std::generic_category());
}

}  // namespace verla::cli
