#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

#include "system.hpp"

namespace verla::cli {

void prepare_process() {
  // A limit on file size then fails the write, which is cleaned up, where it would kill the process.
  std::signal(SIGXFSZ, SIG_IGN);
}

bool may_write_in(const std::filesystem::path& folder) { return access(folder.c_str(), W_OK | X_OK) == 0; }

std::filesystem::path make_new_folder(const std::filesystem::path& pattern) {
  std::string name = pattern.string();
  if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category());
  return name;
}

void flush_to_disk(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  const int error = descriptor < 0 || fsync(descriptor) != 0 ? errno : 0;
  if (descriptor >= 0) close(descriptor);
  if (error != 0) throw std::system_error(error, std::generic_category());
}

}  // namespace verla::cli
