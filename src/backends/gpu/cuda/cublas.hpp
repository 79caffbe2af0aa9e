// cuBLAS on one stream: its handle, its workspaces and its arithmetic. The context must be current in every call.
#pragma once

#include <cublas_v2.h>

#include <optional>

#include "backends/gpu/cuda/context.hpp"
#include "backends/gpu/cuda/memory_pool.hpp"

namespace verla::detail::gpu {

class Cublas {
 public:
  Cublas(const Context& context, cudaStream_t stream);
  Cublas(const Cublas&) = delete;
  Cublas& operator=(const Cublas&) = delete;
  ~Cublas();

  /// Before the first product of a call.
  void prepare(bool capturing);

  /// Before each product: its own stream, or the one that was forked from it.
  void work_on(cudaStream_t stream);

  [[nodiscard]] cublasHandle_t handle() const { return handle_.get(); }

  /// Whether the environment may have made its products in that precision coarser than the type.
  [[nodiscard]] bool is_coarse(bool single) const { return single ? coarse_single_ : coarse_double_; }

 private:
  void read_environment();
  void take_workspace(void* memory);

  Context context_;
  cudaStream_t stream_;
  Owned<void*, cudaFree> workspace_;
  std::shared_ptr<cublasContext> handle_;      // its graphs hold it too
  std::optional<unsigned long long> capture_;  // whose workspace the handle has, if not its own
  std::byte* taken_ = nullptr;
  std::optional<cudaStream_t> working_on_;
  bool coarse_single_ = false;
  bool coarse_double_ = false;
};

/// Throws DeviceError unless the cuBLAS call succeeded.
void demand(cublasStatus_t result, const char* doing);

}  // namespace verla::detail::gpu
