// The current stage of long work, on one line of a terminal.
#pragma once

#include <string_view>

#include "verla/queue.hpp"

namespace verla::cli {

/// Shows the queue's stages and clears the line at the end, if standard error is a terminal and `operations` are many.
class Progress {
 public:
  Progress(const Queue& queue, double operations);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// For a stage outside the library.
  void show(std::string_view stage) const;

 private:
  bool visible_;
};

/// Shows one stage while it lives, if standard error is a terminal.
class StatusLine {
 public:
  explicit StatusLine(std::string_view stage);
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine();

 private:
  bool visible_;
};

}  // namespace verla::cli
