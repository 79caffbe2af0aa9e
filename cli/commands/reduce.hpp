// verla reduce
#pragma once

#include "summary.hpp"
#include "verla/sparse.hpp"

namespace verla::cli {

struct ReduceArguments {
  std::string path;
  sparse::Reduction reduction;
  std::optional<Type> type;
  bool wide = false;
};

void run_reduce(const ReduceArguments& arguments, const Options& options, Summary& summary);

}  // namespace verla::cli
