// How doctor and audit end when what they examined is wrong.
#pragma once

#include <stdexcept>

namespace verla::cli {

/// The command prints its whole summary, then this, and exits with 1.
class Finding : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace verla::cli
