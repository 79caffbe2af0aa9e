// A family of routines to time. Each NAME.cpp in this folder defines `Suite NAME_suite()`, and the build lists them.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "race.hpp"

namespace verla::bench {

struct Suite {
  std::vector<std::string> routines;
  std::string usage;  ///< One line of --help, on how its cases are written.
  std::vector<std::string> (*default_cases)(DeviceKind kind);
  Result (*run)(Rig& rig, const Case& wanted, const RaceOptions& options);
};

}  // namespace verla::bench
