// How much memory this process can have. Specific to Linux.
#pragma once

#include <string>

namespace verla::cli {

/// The least of the machine's available memory and swap, its control groups' limits, and `ulimit -v`, in bytes.
double available_memory();

/// "1.5 GiB" and the like.
std::string format_bytes(double bytes);

}  // namespace verla::cli
