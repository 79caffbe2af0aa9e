// The graph that a stream is capturing. Its context must be current.
#pragma once

#include <memory>

#include "backends/gpu/cuda/runtime.hpp"

namespace verla::detail::gpu {

class Capture {
 public:
  explicit Capture(cudaStream_t stream);

  /// Whether there is one. The rest needs one.
  explicit operator bool() const { return graph_ != nullptr; }

  /// No other capture of this process has it.
  [[nodiscard]] unsigned long long id() const { return id_; }

  /// Completes when the graph, its copies and their executables have all been destroyed, and their work has ended.
  [[nodiscard]] std::shared_ptr<Signal> end_of_graph() const;

  /// Whether the address is in memory that the graph will allocate on that device. Until then CUDA does not know it.
  [[nodiscard]] bool allocates(const void* address, int device) const;

 private:
  unsigned long long id_ = 0;
  cudaGraph_t graph_ = nullptr;
};

}  // namespace verla::detail::gpu
