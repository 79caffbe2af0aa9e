#include "backends/gpu/sycl/usm_pool.hpp"

#include <algorithm>

namespace verla::detail::gpu {

bool is_complete(const sycl::event& event) {
  return attempt("asking about an event", [&] {
    return event.get_info<sycl::info::event::command_execution_status>() == sycl::info::event_command_status::complete;
  });
}

UsmPool::UsmPool(Device device, sycl::queue queue)
    : device_(device),
      queue_(std::move(queue)),
      capacity_(static_cast<Index>(queue_.get_device().get_info<sycl::info::device::global_mem_size>())),
      largest_block_(static_cast<Index>(queue_.get_device().get_info<sycl::info::device::max_mem_alloc_size>())) {}

UsmPool::~UsmPool() { trim(0, true); }

void* UsmPool::allocate(Index bytes, Lifetime lifetime) {
  const std::lock_guard lock(mutex_);
  const auto spare = std::ranges::find_if(spare_, [&](const Block& block) {
    return block.bytes / 2 <= bytes && bytes <= block.bytes &&
           (lifetime == Lifetime::call || is_complete(block.last_use));
  });
  if (spare != spare_.end()) {
    spare_bytes_ -= spare->bytes;
    used_.splice(used_.begin(), spare_, spare);
    return spare->memory;
  }
  for (const bool retries : {false, true}) {
    if (bytes > largest_block_) break;
    if (retries) trim(0, true);
    void* const memory = attempt("allocating memory", [&] { return sycl::aligned_alloc_device(256, bytes, queue_); });
    if (memory != nullptr) return used_.emplace_front(memory, bytes, sycl::event()).memory;
  }
  throw OutOfMemory("out of memory on " + device_.name() + ": " + std::to_string(bytes) + " bytes were needed, of " +
                    std::to_string(capacity_) + " in all and " + std::to_string(largest_block_) + " in one piece");
}

void UsmPool::release(void* memory, const sycl::event& last_use) noexcept {
  const std::lock_guard lock(mutex_);
  const auto block = std::ranges::find(used_, memory, &Block::memory);
  block->last_use = last_use;
  spare_bytes_ += block->bytes;
  spare_.splice(spare_.begin(), used_, block);
  trim(capacity_ / 8, false);  // the rest is left to other libraries
}

void UsmPool::trim(Index kept_bytes, bool waits) noexcept {
  constexpr std::size_t most_spares = 64;
  try {
    for (; spare_bytes_ > kept_bytes || spare_.size() > most_spares; spare_.pop_back()) {
      Block& oldest = spare_.back();
      if (!waits && !is_complete(oldest.last_use)) return;
      oldest.last_use.wait();
      sycl::free(oldest.memory, queue_);
      spare_bytes_ -= oldest.bytes;
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the device has failed, as its next call will say
  }
}

}  // namespace verla::detail::gpu
