// Calls into the CUDA runtime: errors and launches.
#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "runtime/stream.hpp"

namespace verla::detail::gpu {

/// Throws DeviceError, saying what was being done, unless the call succeeded.
inline void demand(cudaError_t result, const char* doing) {
  if (result == cudaSuccess) return;
  cudaGetLastError();  // so that the next launch is not blamed for it
  throw DeviceError(std::string("CUDA failed while ") + doing + ": " + cudaGetErrorString(result));
}

/// Launches a __global__ function of one argument on a stream of this back end.
void launch_kernel(Stream& stream, const void* function, Index groups, int threads, int shared_bytes, void* argument,
                   bool together = false);

/// The same, unless the device or the kernel's code has no clusters of this size.
bool launch_in_clusters(Stream& stream, const void* function, Index groups, int cluster_groups, int threads,
                        int shared_bytes, void* argument);

}  // namespace verla::detail::gpu
