// `verla eigh`.
#pragma once

#include <optional>
#include <string>

#include "summary.hpp"
#include "verla/generalized.hpp"

namespace verla::cli {

struct EighArguments {
  std::string path;
  Triangle triangle = Triangle::both;
  bool values_only = false;
  Subset subset;
  std::optional<std::string> b_path;  ///< With it the problem is generalized, and takes the rest.
  ReadOptions b_read;
  Pencil type = Pencil::a_over_b;
  std::optional<double> rtol;
};

void run_eigh(const EighArguments& arguments, Options options, Summary& summary);

}  // namespace verla::cli
