#include "audit/child.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <system_error>

namespace verla::cli::audit {
namespace {

/// Fortran's STOP exits with 0, so a child that got to its end exits with this.
constexpr int reached_end = 86;

[[noreturn]] void be_child(int pipe, const std::function<void(const Tell&)>& work) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  work([pipe](std::string_view text) {
    if (write(pipe, text.data(), text.size()) != std::ssize(text)) _exit(1);
  });
  _exit(reached_end);
}

}  // namespace

ChildResult run_in_child(double patience, const std::function<void(const Tell&)>& work) {
  std::array<int, 2> ends{};
  const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a child process");
  if (child == 0) be_child(ends[1], work);
  close(ends[1]);

  std::string told;
  std::array<char, 4096> buffer{};
  pollfd waiting{ends[0], POLLIN, 0};
  ssize_t size = 1;
  while (size > 0 && poll(&waiting, 1, static_cast<int>(patience * 1000)) > 0) {
    size = read(ends[0], buffer.data(), buffer.size());
    told.append(buffer.data(), std::max<ssize_t>(size, 0));
  }
  close(ends[0]);
  kill(child, SIGKILL);  // it changes nothing for one that is ending already
  int status = 0;
  waitpid(child, &status, 0);
  if (size > 0) return {told, Ending::hung, fmt::format("no answer in {} s", patience)};
  if (WIFSIGNALED(status)) return {told, Ending::crashed, strsignal(WTERMSIG(status))};
  if (WEXITSTATUS(status) == reached_end) return {told, Ending::finished, ""};
  return {told, Ending::crashed, fmt::format("it ended the process with status {}", WEXITSTATUS(status))};
}

}  // namespace verla::cli::audit
