// For faults inside a kernel.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace verla::testing {

/// If set, the emulator calls it with a group's shared memory whenever all of the group are at a barrier.
inline thread_local std::function<void(std::span<std::byte>)> at_emulated_barrier;

}  // namespace verla::testing
