// `verla lstsq`.
#pragma once

#include <optional>
#include <string>

#include "summary.hpp"

namespace verla::cli {

struct LstsqArguments {
  std::string a_path;
  std::string b_path;
  ReadOptions b_read;  ///< Its own dataset and labels.
  std::optional<double> rcond;
};

void run_lstsq(const LstsqArguments& arguments, const Options& options, Summary& summary);

}  // namespace verla::cli
