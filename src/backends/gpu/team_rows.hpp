// What the kernels that keep a matrix in registers share: a vector of one lane's registers, and its image in shared
// memory.
#pragma once

#include "backends/gpu/work_group.hpp"
#include "runtime/task.hpp"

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

/// Calls visit(k) for first ≤ k < End. Once the loops round it are unrolled, k is known at compile time.
template <int End, class Visit>
VERLA_DEVICE void for_each_from(int first, Visit visit) {
  VERLA_UNROLL
  for (int k = 0; k < End; ++k) {
    if (k >= first) visit(k);
  }
}

/// Gives lane i row i of a matrix, with zeros beyond it and where is_read(i, j) says no. A matrix that lies by rows
/// passes through `room`, so that neighbours read neighbours.
template <int Width, class T, class IsRead>
VERLA_DEVICE void load_lines(const Team<Width>& team, const MatrixView<const T>& a, T (&row)[Width],
                             SharedLine<Width, T>* room, IsRead is_read) {
  const bool by_rows = lies_by_rows(a);
  const int lane = team.lane();
  const VectorView<const T> own = (by_rows ? a : a.transposed()).column(lane);
  const int size = lane < (by_rows ? a.cols : a.rows) ? static_cast<int>(own.size) : 0;
  for_entries<Width>(
      0, Width, [&](int k) { row[k] = k < size && is_read(by_rows ? k : lane, by_rows ? lane : k) ? own[k] : T{}; });
  if (!by_rows) return;
  for_entries<Width>(0, Width, [&](int k) { room[k].at[lane] = row[k]; });
  team.sync();
  for_entries<Width>(0, Width, [&](int k) { row[k] = room[lane].at[k]; });
  team.sync();
}

/// The way back, if it is `wanted`. The first barrier frees the room, and lets all finish reading what is overwritten.
template <int Width, class T>
VERLA_DEVICE void store_lines(const Team<Width>& team, T (&row)[Width], SharedLine<Width, T>* room,
                              const MatrixView<T>& to, bool wanted) {
  const bool by_rows = lies_by_rows(to);
  const int lane = team.lane();
  team.sync();
  if (by_rows) {
    for_entries<Width>(0, Width, [&](int k) { room[lane].at[k] = row[k]; });
    team.sync();
    for_entries<Width>(0, Width, [&](int k) { row[k] = room[k].at[lane]; });
  }
  const VectorView<T> own = (by_rows ? to : to.transposed()).column(lane);
  const int size = wanted && lane < (by_rows ? to.cols : to.rows) ? static_cast<int>(own.size) : 0;
  for_entries<Width>(0, Width, [&](int k) {
    if (k < size) own[k] = row[k];
  });
}

/// A team of `Width` lanes owns a matrix, and runs Solver(group, memory, job, member).run() on it.
template <int Width, int Threads, class Solver, class Job>
struct TeamKernel {
  static constexpr int threads = Threads;
  static constexpr int resident_groups = resident_groups_of<Solver>();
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
