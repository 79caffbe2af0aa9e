// `verla solve`.
#pragma once

#include "commands/linear_system.hpp"
#include "verla/lu.hpp"

namespace verla::cli {

struct SolveArguments : SystemArguments {
  Assume assume = Assume::general;
  Triangle triangle = Triangle::both;
};

void run_solve(const SolveArguments& arguments, Options options, Summary& summary);

}  // namespace verla::cli
