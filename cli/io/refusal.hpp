// The error for bad usage or input, and the pieces of its messages.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "verla/scalar.hpp"

namespace verla::cli {

/// Something that the user can mend. The command prints it and exits with 2.
class Refusal : public std::runtime_error {
 public:
  /// `status` is what --json reports, and must be a string with static storage.
  explicit Refusal(const std::string& message, std::string_view status = "bad_input")
      : std::runtime_error(message), status_(status) {}

  [[nodiscard]] std::string_view status() const { return status_; }

 private:
  std::string_view status_;
};

/// "path: cause", or "path: line 3: cause" unless `line` is 0.
std::string located(std::string_view path, Index line, std::string_view cause);

/// The start of `text` in quotes, with invisible and non-ASCII bytes spelled out.
std::string excerpt(std::string_view text);

}  // namespace verla::cli
