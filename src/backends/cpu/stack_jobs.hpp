// Runs the jobs for small matrices: a thread to a matrix, or to one in each SIMD lane, which it holds on its stack.
#pragma once

#include "backends/cpu/processor.hpp"
#include "runtime/task.hpp"

namespace verla::detail::cpu {

/// Calls solve(first, count) for runs of the members. A run is a whole number of the widest vectors.
template <class Solve>
void for_each_run_of_members(const Processor& cpu, Index members, Index cycles_for_each, Solve solve) {
  constexpr Index cycles_per_run = Index{1} << 16;
  constexpr Index lanes = Bundle<float>::size;
  const Index run = divide_up(cycles_per_run, cycles_for_each * lanes) * lanes;
  cpu.threads.for_each_run(1, members, run, cost(cycles_for_each),
                           [&](Index /*member*/, Index first, Index count) { solve(first, count); });
}

template <class Job>
void run_on_stack(const Processor& cpu, const Job& job) {
  constexpr Index overhead = 32;
  const TaskGrid grid = job.grid();
  Index first_left = 0;
  if constexpr (requires { job.is_done(0); }) {
    while (first_left < grid.count && job.is_done(first_left)) ++first_left;
  }
  for_each_run_of_members(cpu, grid.count - first_left, grid.length + overhead, [&](Index first, Index count) {
    const Job own = job;  // no store through a view can change a local copy
    typename Job::Work work;
    for (Index b = first_left + first; b < first_left + first + count; ++b) {
      if constexpr (requires { job.is_done(0); }) {
        if (own.is_done(b)) continue;
      }
      own.run(Alone{}, b, work);
    }
  });
}

template <class... Jobs>
void give_stack_jobs(Stream& stream) {
  (provide<Jobs, run_on_stack<Jobs>>(stream), ...);
}

}  // namespace verla::detail::cpu
