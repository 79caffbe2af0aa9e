// `verla devices`, and the device that --device names.
#pragma once

#include "summary.hpp"

namespace verla::cli {

/// Lists each back end with its devices, or with the reason why it has none.
void run_devices(Summary& summary);

/// Refuses a name that is wrong or a device that is missing, with the reason.
Queue open_device(const Options& options, Summary& summary);

}  // namespace verla::cli
