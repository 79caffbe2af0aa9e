// What the kernels' layer, the stream and the module share of the SYCL runtime.
#pragma once

#include <functional>
#include <sycl/sycl.hpp>

#include "runtime/stream.hpp"

namespace verla::detail::gpu {

// What every kernel keeps within. Intel's GPUs allow at least this.
inline constexpr int sub_group_size = 32;
inline constexpr int most_work_items = 256;
inline constexpr int most_argument_bytes = 2048;

struct KernelNeeds {
  int work_items;
  int local_bytes;
  bool sub_groups;
};

using Command = std::function<void(sycl::handler&)>;

/// Orders one kernel after the stream's earlier work. Throws Unsupported if the device cannot run it.
void submit_kernel(Stream& stream, const KernelNeeds& needs, const Command& kernel);

/// Turns SYCL's exceptions into Verla's.
template <class Action>
auto attempt(const char* doing, Action action) {
  try {
    return action();
  } catch (const sycl::exception& error) {
    throw DeviceError(std::string("SYCL failed in ") + doing + ": " + error.what());
  }
}

}  // namespace verla::detail::gpu
