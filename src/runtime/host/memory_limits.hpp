// How much memory this process may have, in bytes. A limit that is not set is infinite.
#pragma once

#include <string>

#include "verla/scalar.hpp"

namespace verla::detail::cpu {

double physical_memory();

/// The tightest limit of its control groups, as in a container. Beyond it the process is killed.
VERLA_API double control_group_limit();

/// The lesser of `ulimit -v` and `ulimit -d`. Beyond it an allocation fails.
VERLA_API double address_space_limit();

/// Whether that limit leaves room for the stacks of so many more threads.
bool has_room_for_threads(int count);

/// "1.5 GiB" and the like.
VERLA_API std::string format_bytes(double bytes);

/// Throws OutOfMemory, which names the bytes and the tightest limit.
[[noreturn]] void refuse_memory(Index bytes);

/// The stack of a new thread.
Index thread_stack_bytes();

}  // namespace verla::detail::cpu
