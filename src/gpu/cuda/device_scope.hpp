// The thread's current device.
#pragma once

#include <cuda_runtime_api.h>

#include <utility>

namespace verla::detail::gpu {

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

}  // namespace verla::detail::gpu
