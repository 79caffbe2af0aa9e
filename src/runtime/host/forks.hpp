// A forked child has a copy of its parent's memory, but none of its other threads and no use of its GPUs.
#pragma once

#include <mutex>

namespace verla::detail::cpu {

/// How many forks lie between this process and the one that loaded the library. An object that remembers another
/// number was made in an ancestor.
unsigned fork_count();

/// For taking over such objects. Every child has a new one.
std::mutex& inheritance_mutex();

/// A mutex that a thread of the parent held at the fork stays locked, over data that may be half changed.
template <class Mutex>
bool is_unlocked(Mutex& mutex) {
  return std::unique_lock(mutex, std::try_to_lock).owns_lock();
}

}  // namespace verla::detail::cpu
