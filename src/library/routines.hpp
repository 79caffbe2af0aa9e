// Every declared routine, for front ends that go by name and for the tests of what all routines promise.
#pragma once

#include <span>

#include "routine/entry.hpp"

namespace verla::detail {

VERLA_API std::span<const Routine* const> routines();

/// Throws InvalidArgument if there is none of that name.
VERLA_API const Routine& find_routine(std::string_view name);

}  // namespace verla::detail
