// How much memory this process can have. Specific to Linux.
#pragma once

#include "runtime/host/memory_limits.hpp"

namespace verla::cli {

/// The least of the machine's available memory and swap, its control groups' limits, and `ulimit`, in bytes.
double available_memory();

using detail::cpu::format_bytes;

}  // namespace verla::cli
