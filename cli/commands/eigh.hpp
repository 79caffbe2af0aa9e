// `verla eigh`.
#pragma once

#include <string>

#include "summary.hpp"

namespace verla::cli {

struct EighArguments {
  std::string path;
  Triangle triangle = Triangle::both;
  bool values_only = false;
  Subset subset;
};

void run_eigh(const EighArguments& arguments, Options options, Summary& summary);

}  // namespace verla::cli
