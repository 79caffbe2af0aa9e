// verla doctor
#pragma once

#include <string>

#include "summary.hpp"

namespace verla::cli {

/// Examines the named device, or every one if the name is empty. Throws Finding if a routine is wrong.
void run_doctor(const std::string& device, Summary& summary);

}  // namespace verla::cli
