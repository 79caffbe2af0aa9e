// What the routes through cuSOLVER and cuBLAS share.
#pragma once

#include <cublas_v2.h>

#include <exception>
#include <string>

#include "peers/cuda_rig.hpp"
#include "race.hpp"

namespace verla::bench {

template <class T>
inline constexpr cudaDataType data_type =
    is_complex<T> ? (sizeof(Real<T>) == 4 ? CUDA_C_32F : CUDA_C_64F) : (sizeof(T) == 4 ? CUDA_R_32F : CUDA_R_64F);

inline void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw DeviceError(std::string("cuBLAS: ") + cublasGetStatusString(status));
}

/// A cuBLAS handle that works on the queue's stream.
inline Owned<cublasHandle_t> open_cublas(const CudaRig& rig) {
  cublasHandle_t created{};
  check(cublasCreate(&created));
  Owned<cublasHandle_t> handle(created, cublasDestroy);
  check(cublasSetStream(created, rig.lanes.front().stream.get()));
  return handle;
}

struct Workspace {
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  Owned<void*> device;
  std::shared_ptr<std::vector<std::byte>> host;

  /// Refuses to take most of the device's memory, which XsyevBatched asks for on many tiny matrices.
  void allocate() {
    std::size_t available = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&available, &total));
    if (device_bytes > available / 2) throw OutOfMemory("it needs " + std::to_string(device_bytes) + " bytes");
    device = own<void*, cudaError_t, std::size_t>(cudaMalloc, cudaFree, device_bytes);
    host = std::make_shared<std::vector<std::byte>>(host_bytes);
  }
};

/// Calls work(lane, b) for each of `count` matrices, dealt out to the first `streams` lanes. The first waits for all.
template <class Work>
void deal(const std::vector<Lane>& lanes, Index streams, Index count, const Work& work) {
  for (Index lane = 1; lane < streams; ++lane) lanes[lane].follow(lanes[0]);
  for (Index b = 0; b < count; ++b) work(b % streams, b);
  for (Index lane = 1; lane < streams; ++lane) lanes[0].follow(lanes[lane]);
}

/// A route that cannot be set up becomes a contender that fails, so that the results say why.
template <class SetUp>
Contender enter(const std::string& name, const Queue& queue, Index count, SetUp set_up) {
  try {
    const std::vector<int> zeros(count);
    const auto infos = std::make_shared<Vector<int>>(queue, contiguous(zeros.data(), count));
    return {name, [infos, run = set_up()] { run(infos->data); }, [infos] { expect_success(infos->to_host()); }};
  } catch (const DeviceError&) {
    return {name, [failure = std::current_exception()] { std::rethrow_exception(failure); }, {}};
  }
}

}  // namespace verla::bench
