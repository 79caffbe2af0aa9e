// `verla lstsq`.
#pragma once

#include "commands/linear_system.hpp"

namespace verla::cli {

void run_lstsq(const SystemArguments& arguments, const Options& options, Summary& summary);

}  // namespace verla::cli
