// The options that every command with a matrix file takes.
#pragma once

#include <optional>
#include <string>

#include "io/reader.hpp"
#include "io/writer.hpp"

namespace verla::cli {

struct Options {
  std::string device = "auto";
  std::optional<Dtype> dtype;
  bool json = false;
  ReadOptions read;
  std::string directory;  ///< Where results go; empty for nowhere.
  Format format = Format::npy;
};

}  // namespace verla::cli
