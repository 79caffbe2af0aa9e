// Tests Verla, with the compiler and the driver under it, on one of the user's own devices.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "verla/device.hpp"

namespace verla {

/// How one routine did in one type.
struct Examination {
  std::string routine;
  std::string dtype;
  Index calls = 0;
  std::string fault;  ///< The first wrong element and its case, or what was thrown; empty if all were right.
  std::string lack;   ///< Why the device cannot run some or all of the cases, which is no fault; or empty.
};

struct Diagnosis {
  DeviceInfo device;
  std::string versions;  ///< Of the compiler, and of the driver and the libraries that the device uses.
  std::vector<Examination> examinations;
  double seconds = 0;

  [[nodiscard]] bool healthy() const {
    return std::ranges::all_of(examinations, [](const Examination& each) { return each.fault.empty(); });
  }
};

/// Runs every routine, type and kernel variant against known answers, on queues of its own. A wrong answer is reported,
/// not thrown. Throws DeviceError if the device is missing.
VERLA_API Diagnosis doctor(Device device);

}  // namespace verla
