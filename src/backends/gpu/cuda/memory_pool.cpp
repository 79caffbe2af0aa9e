#include "backends/gpu/cuda/memory_pool.hpp"

#include <map>
#include <mutex>
#include <vector>

namespace verla::detail::gpu {

OwnedStream make_stream(Priority priority) {
  int level = 0;
  if (priority == Priority::highest) demand(cudaDeviceGetStreamPriorityRange(nullptr, &level), "asking about the GPU");
  cudaStream_t stream = nullptr;
  demand(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, level), "creating a stream");
  return OwnedStream(stream);
}

MemoryPool::MemoryPool(int device, cudaStream_t stream) : device_(device), stream_(stream), idle_(make_stream()) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  cudaMemPool_t pool = nullptr;
  demand(cudaMemPoolCreate(&pool, &properties), "creating a memory pool");
  pool_.reset(pool);

  // Keeps up to an eighth of the device between calls, and leaves the rest to other libraries.
  std::size_t free = 0;
  std::size_t total = 0;
  demand(cudaMemGetInfo(&free, &total), "reading the size of memory");
  std::uint64_t kept = total / 8;
  demand(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept), "setting up a memory pool");
  // Otherwise the idle stream could be made to wait for the busy one.
  int allowed = 0;
  demand(cudaMemPoolSetAttribute(pool, cudaMemPoolReuseAllowInternalDependencies, &allowed),
         "setting up a memory pool");
}

void* MemoryPool::allocate(Index bytes, Lifetime lifetime) {
  cudaStream_t stream = lifetime == Lifetime::call ? stream_ : idle_.get();
  void* memory = nullptr;
  const cudaError_t result = cudaMallocFromPoolAsync(&memory, static_cast<std::size_t>(bytes), pool_.get(), stream);
  if (result == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    cudaMemPoolTrimTo(pool_.get(), 0);
    std::size_t free = 0;
    std::size_t total = 0;
    cudaMemGetInfo(&free, &total);
    throw OutOfMemory("out of memory on cuda:" + std::to_string(device_) + ": " + std::to_string(bytes) +
                      " bytes were needed, and " + std::to_string(free) + " of " + std::to_string(total) + " are free");
  }
  demand(result, "allocating memory");
  if (lifetime == Lifetime::array) demand(cudaStreamSynchronize(stream), "allocating memory");
  return memory;
}

void MemoryPool::release(void* memory) noexcept { cudaFreeAsync(memory, stream_); }

std::shared_ptr<Tally> make_pinned_tally(std::uint64_t context) {
  struct Spares {
    std::mutex mutex;
    std::map<std::uint64_t, std::vector<Tally*>> of_context;
  };
  static auto* const spares = new Spares;  // outlives every event, static ones too

  const auto take = [context] {
    const std::lock_guard lock(spares->mutex);
    std::vector<Tally*>& tallies = spares->of_context[context];
    if (tallies.empty()) {
      constexpr std::size_t per_page = 4096 / sizeof(Tally);
      void* page = nullptr;
      demand(cudaHostAlloc(&page, per_page * sizeof(Tally), cudaHostAllocPortable), "allocating pinned memory");
      for (std::size_t i = 0; i < per_page; ++i) tallies.push_back(static_cast<Tally*>(page) + i);
    }
    Tally* const tally = tallies.back();
    tallies.pop_back();
    *tally = {};
    return tally;
  };
  return {take(), [context](Tally* tally) {
            const std::lock_guard lock(spares->mutex);
            spares->of_context[context].push_back(tally);
          }};
}

}  // namespace verla::detail::gpu
