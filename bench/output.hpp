// Results as a table for people and as JSON for programs.
#pragma once

#include <ostream>
#include <vector>

#include "case.hpp"
#include "rig.hpp"

namespace verla::bench {

void print_heading(std::ostream& out, const Rig& rig);
void print_result(std::ostream& out, const Result& result);
void write_json(std::ostream& out, const Rig& rig, const std::vector<Result>& results);

}  // namespace verla::bench
