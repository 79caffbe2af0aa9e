// Host memory that is freed in the order of a stream.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "runtime/host/per_thread.hpp"
#include "runtime/stream.hpp"

namespace verla::detail::cpu {

struct FreeAligned {
  void operator()(void* memory) const noexcept;
};

template <class T>
using AlignedArray = std::unique_ptr<T, FreeAligned>;

/// Uninitialised memory, aligned as Stream::allocate promises. Throws OutOfMemory.
void* allocate_aligned(Index bytes);

template <class T>
AlignedArray<T> aligned_array(Index size) {
  return AlignedArray<T>(static_cast<T*>(allocate_aligned(size * static_cast<Index>(sizeof(T)))));
}

enum class Use : std::uint8_t { left, right, result, parts, pass };

/// Memory that a thread keeps from one product to the next, since fresh pages cost as much as filling them.
template <Use Purpose>
void* thread_buffer(Index bytes) {
  struct Kept {
    void* memory = nullptr;
    Index capacity = 0;
    void end() { FreeAligned{}(std::exchange(*this, {}).memory); }
  };
  auto& [memory, capacity] = per_thread<Kept>();
  if (bytes > capacity) {
    FreeAligned{}(std::exchange(memory, allocate_aligned(bytes)));
    capacity = bytes;
  }
  return memory;
}

/// Keeps a few large blocks for reuse, because faulting in fresh pages costs as much as a pass of arithmetic on them.
/// Any thread may call it.
class MemoryPool {
 public:
  void* allocate(Index bytes, Lifetime lifetime);

  /// Frees the memory once all the work that has begun so far has ended.
  void release(void* memory) noexcept;

  void begin_work();
  void end_work();

  /// Whether all work has ended, and no thread is in the pool.
  bool is_at_rest();

 private:
  struct Block {
    AlignedArray<void> memory;
    Index bytes;
    std::uint64_t last_use;
  };
  using Blocks = std::list<Block>;

  bool reuse_from(Blocks& blocks, Index bytes);
  void add_fresh_block(Index bytes);
  void collect() noexcept;

  std::mutex mutex_;
  std::uint64_t begun_ = 0;
  std::uint64_t ended_ = 0;
  Blocks live_;
  Blocks waiting_;                                     // released, but earlier work may still use them; oldest first
  Blocks idle_;                                        // oldest first
  std::unordered_map<void*, Blocks::iterator> index_;  // of live_
};

}  // namespace verla::detail::cpu
