// Device memory for one stream. SYCL frees at once, so a block is kept here until the work that uses it is done.
#pragma once

#include <list>
#include <mutex>

#include "backends/gpu/sycl/runtime.hpp"

namespace verla::detail::gpu {

bool is_complete(const sycl::event& event);

class UsmPool {
 public:
  UsmPool(Device device, sycl::queue queue);
  UsmPool(const UsmPool&) = delete;
  UsmPool& operator=(const UsmPool&) = delete;
  /// Waits for the work that uses its blocks.
  ~UsmPool();

  void* allocate(Index bytes, Lifetime lifetime);
  void release(void* memory, const sycl::event& last_use) noexcept;

 private:
  struct Block {
    void* memory;
    Index bytes;
    sycl::event last_use;
  };

  /// Frees spare blocks, the oldest first, until no more than these bytes are left.
  void trim(Index kept_bytes, bool waits) noexcept;

  Device device_;
  sycl::queue queue_;
  Index capacity_;
  Index largest_block_;
  std::mutex mutex_;
  std::list<Block> used_;  // the newest first, in both
  std::list<Block> spare_;
  Index spare_bytes_ = 0;
};

}  // namespace verla::detail::gpu
