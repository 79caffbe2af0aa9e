// A CUDA stream as a back end's stream. Work is launched at once, on the caller's thread.
#pragma once

#include <cublas_v2.h>

#include <atomic>
#include <mutex>
#include <optional>

#include "gpu/cuda/memory_pool.hpp"

namespace verla::detail::gpu {

class CudaStream final : public Stream {
 public:
  /// Over the caller's stream, or a new one. The device must be current.
  CudaStream(int device, std::optional<cudaStream_t> callers);
  ~CudaStream() override;

  std::shared_ptr<Signal> submit(const Signals& after, std::function<void()> work) override;
  void* allocate(Index bytes, Lifetime lifetime) override;
  void release(void* memory) noexcept override;
  [[nodiscard]] bool reaches(const void* address) const override;
  [[nodiscard]] bool aligns_complex() const override { return true; }
  [[nodiscard]] bool is_recording() const override;
  [[nodiscard]] bool is_compiled_by_driver() const override { return from_ptx_; }
  std::shared_ptr<Tally> host_tally() override;
  void copy_bytes(const void* from, void* to, Index bytes) override;
  void zero_bytes(void* memory, Index bytes) override;
  void drain() override;

  [[nodiscard]] cudaStream_t native() const { return stream_; }
  [[nodiscard]] cublasHandle_t cublas() const { return cublas_.get(); }

  /// Whether a kernel may start before the one ahead of it ends, which hides the cost of starting. That needs kernels
  /// that wait for themselves, as those compiled for Hopper do. A graph has no use for it. Only submitted work asks.
  bool launches_early(const void* kernel);

 private:
  OwnedStream owned_;
  cudaStream_t stream_;
  MemoryPool pool_;
  Owned<void*, cudaFree> cublas_workspace_;
  Owned<cublasHandle_t, cublasDestroy> cublas_;
  std::mutex launching_;  // keeps the kernels of two calls from interleaving
  bool capturing_ = false;
  std::optional<bool> kernels_wait_;
  std::atomic<bool> from_ptx_ = false;
};

/// Replaces the portable matrix product by cuBLAS's, for the layouts that cuBLAS takes.
void provide_cublas_multiply(CudaStream& stream);

/// Throws DeviceError unless the cuBLAS call succeeded.
void demand(cublasStatus_t result, const char* doing);

}  // namespace verla::detail::gpu
