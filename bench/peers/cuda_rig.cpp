#include "peers/cuda_rig.hpp"

#include <string>

#include "verla/cuda.hpp"

namespace verla::bench {
namespace {

/// The streams over which a loop of single calls is spread.
constexpr int lane_count = 4;

constexpr double gpu_turn_seconds = 0.01;

/// CUDA writes 13.0 as 13000.
std::string cuda_version(cudaError_t (*query)(int*)) {
  int number = 0;
  check(query(&number));
  return std::to_string(number / 1000) + "." + std::to_string(number % 1000 / 10);
}

std::string cusolver_version() {
  std::string text;
  for (const libraryPropertyType part : {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL}) {
    int number = 0;
    check(cusolverGetProperty(part, &number));
    if (!text.empty()) text += '.';
    text += std::to_string(number);
  }
  return text;
}

}  // namespace

void check(cudaError_t status) {
  if (status != cudaSuccess) throw DeviceError(std::string("CUDA: ") + cudaGetErrorString(status));
}

void check(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS) throw DeviceError("cuSOLVER returned status " + std::to_string(status));
}

Lane::Lane()
    : stream(own(cudaStreamCreateWithFlags, cudaStreamDestroy, cudaStreamNonBlocking)),
      marker(own(cudaEventCreateWithFlags, cudaEventDestroy, cudaEventDisableTiming)),
      solver(own(cusolverDnCreate, cusolverDnDestroy)) {
  check(cusolverDnSetStream(solver.get(), stream.get()));
}

void Lane::follow(const Lane& other) const {
  check(cudaEventRecord(other.marker.get(), other.stream.get()));
  check(cudaStreamWaitEvent(stream.get(), other.marker.get(), 0));
}

Lanes::Lanes(Device device) {
  describe(device);  // says why, if the device is missing
  check(cudaSetDevice(device.index));
  lanes.resize(lane_count);
}

CudaRig::CudaRig(Device device)
    : Lanes(device),
      Rig(cuda::wrap(lanes.front().stream.get())),
      start_(own(cudaEventCreateWithFlags, cudaEventDestroy, cudaEventDefault)),
      stop_(own(cudaEventCreateWithFlags, cudaEventDestroy, cudaEventDefault)) {}

std::string CudaRig::describe_peers() const {
  return "cuSOLVER " + cusolver_version() + ", CUDA " + cuda_version(cudaRuntimeGetVersion) + ", driver for CUDA " +
         cuda_version(cudaDriverGetVersion);
}

double CudaRig::time(const std::function<void()>& work) {
  cudaStream_t stream = lanes.front().stream.get();
  check(cudaEventRecord(start_.get(), stream));
  work();
  check(cudaEventRecord(stop_.get(), stream));
  check(cudaEventSynchronize(stop_.get()));
  queue().wait();
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()));
  return 1e-3 * milliseconds;
}

double CudaRig::turn_seconds() const { return gpu_turn_seconds; }

}  // namespace verla::bench
