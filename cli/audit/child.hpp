// Work in a child process, where a crash or a hang harms nothing.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace verla::cli::audit {

enum class Ending : std::uint8_t { finished, crashed, hung };

struct ChildResult {
  std::string told;  ///< All that the child said before it ended.
  Ending ending;
  std::string cause;  ///< Of an ending other than `finished`.
};

using Tell = std::function<void(std::string_view)>;

/// The child is killed once it has said nothing for `patience` seconds. What it prints goes to standard error.
/// The calling process must have started neither threads nor a GPU.
ChildResult run_in_child(double patience, const std::function<void(const Tell&)>& work);

}  // namespace verla::cli::audit
