#include "progress.hpp"

#include <unistd.h>

#include <cstdio>
#include <string>

namespace verla::cli {
namespace {

/// n³ for n = 1000, from where a solve on a few cores is long enough to notice.
constexpr double long_work = 1e9;

void rewrite_line(std::string_view stage) {
  std::fprintf(stderr, "\r\033[K%s%s", std::string(stage).c_str(), stage.empty() ? "" : " ...");
}

}  // namespace

Progress::Progress(const Queue& queue, double operations)
    : visible_(operations >= long_work && isatty(STDERR_FILENO) != 0) {
  if (visible_) queue.observe_stages(rewrite_line);
}

Progress::~Progress() { show(""); }

void Progress::show(std::string_view stage) const {
  if (visible_) rewrite_line(stage);
}

StatusLine::StatusLine(std::string_view stage) : visible_(isatty(STDERR_FILENO) != 0) {
  if (visible_) rewrite_line(stage);
}

StatusLine::~StatusLine() {
  if (visible_) rewrite_line("");
}

}  // namespace verla::cli
