// A subcommand that takes one matrix file, the shared options and a few flags. Its own source file is all it needs.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "summary.hpp"

namespace verla::cli {

struct MatrixArguments {
  std::string path;
  Triangle triangle = Triangle::both;
  std::optional<double> rcond;
  std::set<std::string> flags;          ///< Those that were given.
  std::map<std::string, Index> counts;  ///< Likewise.
};

struct MatrixCommand {
  struct Flag {
    const char* name;
    const char* help;
  };

  const char* name;
  const char* description;
  const char* examples;
  bool hermitian;        ///< It takes --uplo.
  bool inverts = false;  ///< It takes --rcond.
  std::vector<Flag> flags;
  std::vector<Flag> counts{};  ///< Options that take a whole number from 1.
  void (*run)(const MatrixArguments&, Options, Summary&);
};

inline std::vector<MatrixCommand>& matrix_commands() {
  static std::vector<MatrixCommand> all;
  return all;
}

/// Making one adds the subcommand.
struct NewMatrixCommand {
  explicit NewMatrixCommand(MatrixCommand command) { matrix_commands().push_back(std::move(command)); }
};

}  // namespace verla::cli
