// Keeps a CPU's threads together through all the jobs of a matrix.
#pragma once

#include "backends/cpu/threads.hpp"
#include "routine/request.hpp"

namespace verla::detail {

/// Calls solve(), which takes the request's matrices one at a time. On a CPU, small ones are left to one thread.
void solve_in_team(Stream& stream, const Request& request, cpu::Callback<> solve);

}  // namespace verla::detail
