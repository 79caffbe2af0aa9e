#include "backends/cpu/memory_pool.hpp"

#include "runtime/host/memory_limits.hpp"
#include "runtime/host/operating_system.hpp"
#include "runtime/scratch.hpp"

namespace verla::detail::cpu {
namespace {

/// malloc recycles smaller blocks itself.
constexpr Index least_cached_bytes = Index{128} << 10;
constexpr Index most_cached_bytes = Index{512} << 20;
constexpr std::size_t most_cached_blocks = 8;

/// The system may grant more than it has, and kill the process when the pages are touched.
bool could_never_be_touched(Index bytes) {
  constexpr Index least_doubtful_bytes = Index{16} << 20;  // spares small programs the reading of the limits
  if (bytes < least_doubtful_bytes) return false;
  static const double limit = lesser(physical_memory(), control_group_limit());
  return static_cast<double>(bytes) > limit;
}

}  // namespace

void FreeAligned::operator()(void* memory) const noexcept { deallocate(memory); }

void* allocate_aligned(Index bytes) {
  if (could_never_be_touched(bytes)) refuse_memory(bytes);
  // A walk along a row of a large matrix would touch a new small page with every entry.
  const Index alignment = bytes >= 2 * huge_page_bytes ? huge_page_bytes : Scratch::alignment;
  void* const memory = try_to_allocate(greater(bytes, Index{1}), alignment);
  if (memory == nullptr) refuse_memory(bytes);
  return memory;
}

void* MemoryPool::allocate(Index bytes, Lifetime lifetime) {
  const std::lock_guard lock(mutex_);
  // Work that is still to be submitted runs after whatever uses a waiting block.
  const bool reused = reuse_from(idle_, bytes) || (lifetime == Lifetime::call && reuse_from(waiting_, bytes));
  if (!reused) add_fresh_block(bytes);
  void* memory = live_.front().memory.get();
  index_.emplace(memory, live_.begin());
  return memory;
}

void MemoryPool::release(void* memory) noexcept {
  const std::lock_guard lock(mutex_);
  const auto found = index_.find(memory);
  if (found == index_.end()) return;
  found->second->last_use = begun_;
  waiting_.splice(waiting_.end(), live_, found->second);
  index_.erase(found);
  collect();
}

void MemoryPool::begin_work() {
  const std::lock_guard lock(mutex_);
  ++begun_;
}

void MemoryPool::end_work() {
  const std::lock_guard lock(mutex_);
  ++ended_;
  collect();
}

bool MemoryPool::is_at_rest() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  return lock.owns_lock() && begun_ == ended_;
}

/// Moves one of the newest blocks to the front of live_, if it holds `bytes` and wastes no more than a quarter.
bool MemoryPool::reuse_from(Blocks& blocks, Index bytes) {
  if (bytes < least_cached_bytes) return false;
  auto block = blocks.end();
  for (std::size_t tried = 0; tried < lesser(most_cached_blocks, blocks.size()); ++tried) {
    --block;
    if (bytes <= block->bytes && block->bytes - bytes <= bytes / 4) {
      live_.splice(live_.begin(), blocks, block);
      return true;
    }
  }
  return false;
}

void MemoryPool::add_fresh_block(Index bytes) {
  AlignedArray<void> memory;
  try {
    memory.reset(allocate_aligned(bytes));
  } catch (const OutOfMemory&) {
    idle_.clear();
    memory.reset(allocate_aligned(bytes));
  }
  live_.push_front({std::move(memory), bytes, 0});
}

void MemoryPool::collect() noexcept {
  while (!waiting_.empty() && waiting_.front().last_use <= ended_) {
    const Index bytes = waiting_.front().bytes;
    if (least_cached_bytes <= bytes && bytes <= most_cached_bytes) {
      idle_.splice(idle_.end(), waiting_, waiting_.begin());
    } else {
      waiting_.pop_front();
    }
  }
  Index cached = 0;
  for (const Block& block : idle_) cached += block.bytes;
  while (idle_.size() > most_cached_blocks || cached > most_cached_bytes) {
    cached -= idle_.front().bytes;
    idle_.pop_front();
  }
}

}  // namespace verla::detail::cpu
