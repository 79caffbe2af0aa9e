// A CUDA stream as a back end's stream. Work is launched at once, on the caller's thread.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "backends/gpu/cuda/cublas.hpp"
#include "backends/gpu/cuda/memory_pool.hpp"

namespace verla::detail::gpu {

class CudaStream final : public Stream {
 public:
  /// Over the caller's stream, or a new one. The context must be current.
  CudaStream(int device, const Context& context, std::optional<cudaStream_t> callers);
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
  void side_by_side(const std::function<void()>& urgent, const std::function<void()>& bulk) override;

  [[nodiscard]] cudaStream_t native() const { return stream_; }

  /// See Module::end_of_graph.
  [[nodiscard]] std::shared_ptr<Signal> end_of_graph() const;

  // Only submitted work calls these.

  /// Where jobs go now.
  [[nodiscard]] cudaStream_t current() const { return current_; }

  const Cublas& cublas();

  /// Launches wait once the driver holds many, so a long call spends its time in them.
  void poll_between_launches();

  /// Whether the kernels were compiled for compute capability 9.0 or later.
  bool has_hopper_code(const void* kernel);

  /// Whether a kernel may start before the one ahead of it ends, which hides the cost of starting. That needs kernels
  /// that wait for themselves, as those compiled for Hopper do. A graph has no use for it.
  bool launches_early(const void* kernel) { return has_hopper_code(kernel) && !capturing_; }

  const int most_shared_bytes;  ///< The device's, whatever a test makes of the tuning.

 private:
  /// Returns whether the stream is now capturing, which it also does once it follows a captured event.
  bool follow(const Signals& after);

  Context context_;
  OwnedStream owned_;
  cudaStream_t stream_;
  OwnedStream urgent_;
  cudaStream_t current_;
  std::optional<MemoryPool> pool_;  // these go while the context is current
  std::optional<Cublas> cublas_;
  std::recursive_mutex launching_;  // keeps the kernels of two calls from interleaving; a poll may make another call
  bool capturing_ = false;
  bool cublas_prepared_ = false;
  unsigned launches_ = 0;
  std::optional<bool> hopper_code_;
  std::atomic<bool> from_ptx_ = false;
};

/// See Module::set_interruption_poll.
void set_interruption_poll(void (*poll)());

/// Replaces the portable matrix product by cuBLAS's, for the layouts that cuBLAS takes.
void provide_cublas_multiply(CudaStream& stream);

}  // namespace verla::detail::gpu
