// Calls into the CUDA runtime: errors, and the thread's current device.
#pragma once

#include <cuda_runtime_api.h>

#include <string>
#include <utility>

#include "backend/stream.hpp"

namespace verla::detail::gpu {

/// Throws DeviceError, saying what was being done, unless the call succeeded.
inline void demand(cudaError_t result, const char* doing) {
  if (result == cudaSuccess) return;
  cudaGetLastError();  // so that the next launch is not blamed for it
  throw DeviceError(std::string("CUDA failed while ") + doing + ": " + cudaGetErrorString(result));
}

/// Makes a device current, and then restores the caller's. Meanwhile a graph capture on another stream, which may be
/// another thread's, neither forbids our calls nor is broken by them.
class DeviceScope {
 public:
  explicit DeviceScope(int device) noexcept : device_(device), outer_(device) {
    cudaThreadExchangeStreamCaptureMode(&mode_);
    cudaGetDevice(&outer_);
    // A thread that has never set its device has no context, though device 0 counts as current.
    thread_local bool has_context = false;
    if (!std::exchange(has_context, true) || outer_ != device_) cudaSetDevice(device_);
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope() {
    if (outer_ != device_) cudaSetDevice(outer_);
    cudaThreadExchangeStreamCaptureMode(&mode_);
  }

 private:
  int device_;
  int outer_;
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// Launches a __global__ function of one argument on a stream of this back end.
void launch_kernel(Stream& stream, const void* function, Index groups, int threads, int shared_bytes, void* argument);

}  // namespace verla::detail::gpu
