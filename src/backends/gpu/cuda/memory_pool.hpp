// Device memory for one stream, and pinned host memory for tallies.
#pragma once

#include <memory>

#include "backends/gpu/cuda/runtime.hpp"
#include "runtime/jobs.hpp"

namespace verla::detail::gpu {

/// Owns a CUDA object of a pointer type.
template <auto destroy>
struct Destroyer {
  template <class Object>
  void operator()(Object* object) const noexcept {
    destroy(object);
  }
};
template <class Handle, auto destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<destroy>>;

using OwnedStream = Owned<cudaStream_t, cudaStreamDestroy>;

enum class Priority : std::uint8_t { usual, highest };

/// A stream of the current context that does not synchronise with the default one.
OwnedStream make_stream(Priority priority = Priority::usual);

/// A stream-ordered pool. Its context must be current in every call.
class MemoryPool {
 public:
  MemoryPool(int device, cudaStream_t stream);

  void* allocate(Index bytes, Lifetime lifetime);
  void release(void* memory) noexcept;

 private:
  int device_;
  cudaStream_t stream_;
  OwnedStream idle_;  // has no work, so what is allocated on it can be used at once
  Owned<cudaMemPool_t, cudaMemPoolDestroy> pool_;
};

/// Zeroed. Pinned memory is slow to get and freeing it stalls the GPU, so the process recycles it.
/// It goes when its context does, so each context, which must be current, has its own.
std::shared_ptr<Tally> make_pinned_tally(std::uint64_t context);

}  // namespace verla::detail::gpu
