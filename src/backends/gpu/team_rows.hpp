// What the kernels that keep a matrix in registers share: a vector of one lane's registers, and its image in shared
// memory.
#pragma once

#include "backends/gpu/work_group.hpp"

namespace verla::detail::gpu {

/// Aligned for the widest loads, and padded by one of them, so that the lanes' own lines start in different banks.
template <int Width, class T>
struct alignas(16) SharedLine {
  T at[Width + 16 / sizeof(T)];
};

/// Calls visit(k), with k known at compile time, for at least first..end − 1. The loop runs in chunks, and skips those
/// that lie outside.
template <int Width, int Chunk = 8, class Visit>
VERLA_DEVICE void for_entries(int first, int end, Visit visit) {
  constexpr int chunk = lesser(Width, Chunk);
  VERLA_UNROLL
  for (int start = 0; start < Width; start += chunk) {
    if (Width > chunk && (start >= end || start + chunk <= first)) continue;
    VERLA_UNROLL
    for (int k = start; k < start + chunk; ++k) visit(k);
  }
}

/// A team of `Width` lanes owns a matrix, and runs Solver(group, memory, job, member).run() on it.
template <int Width, int Threads, class Solver, class Job>
struct TeamKernel {
  static constexpr int threads = Threads;
  static constexpr int teams = Threads / Width;
  struct Shared {
    typename Solver::Memory of_team[teams];
  };

  Job job;

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const int team = group.thread() / Width;
    Solver(group, shared.of_team[team], job, group.index() * teams + team).run();
  }
};

/// Launches the narrowest team that is at least `order` wide.
template <template <int, class> class Solver, class T, int Width = 4, class Job>
void launch_teams(Stream& stream, Index order, Index count, const Job& job) {
  if constexpr (Width < warp_size) {
    if (order > Width) return launch_teams<Solver, T, 2 * Width>(stream, order, count, job);
  }
  constexpr bool two_warps = sizeof(typename Solver<Width, T>::Memory) * (2 * warp_size / Width) <= max_shared_bytes;
  using Kernel = TeamKernel<Width, (two_warps ? 2 : 1) * warp_size, Solver<Width, T>, Job>;
  launch(stream, divide_up(count, Kernel::teams), Kernel{job});
}

}  // namespace verla::detail::gpu
