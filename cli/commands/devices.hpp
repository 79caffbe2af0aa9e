// `verla devices`, and the device that --device names.
#pragma once

#include "summary.hpp"

namespace verla::cli {

/// Lists each back end with its devices, or with the reason why it has none.
void run_devices(Summary& summary);

// These refuse a name that is wrong or a device that is missing, with the reason.
DeviceInfo find_device(const std::string& name);
Queue open_device(const Options& options, Summary& summary);

}  // namespace verla::cli
