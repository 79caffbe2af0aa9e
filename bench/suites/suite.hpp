// A family of routines to time. Each has one source file in this folder, and a line in main.cpp's all_suites.
#pragma once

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

Suite eigen_suite();
Suite product_suite();
Suite qr_suite();
Suite rotation_suite();
Suite sparse_suite();

}  // namespace verla::bench
