#include "backends/cpu/threads.hpp"

#include <omp.h>

#include <atomic>
#include <exception>
#include <mutex>

#include "runtime/host/ieee_mode.hpp"
#include "runtime/host/memory_limits.hpp"

namespace verla::detail::cpu {
namespace {

/// Several times the cost of starting and joining a parallel region.
constexpr double least_cycles_per_thread = 40e3;

/// Threads take several pieces at once from a long list, but come back often enough to end together.
constexpr Index turns_per_thread = 32;

/// OpenMP ends the process if it cannot start a thread, so a team grows only where there is room. It keeps the threads
/// of this thread's last team.
int affordable(int wanted) {
  thread_local int last_team = 1;
  if (wanted > last_team && !has_room_for_threads(wanted - last_team)) return last_team;
  return last_team = wanted;
}

}  // namespace

int Threads::worthwhile(double cycles) const {
  if (cycles < 2 * least_cycles_per_thread || omp_in_parallel() != 0) return 1;
  return static_cast<int>(lesser<double>(count_, cycles / least_cycles_per_thread));
}

void Threads::for_each(Index pieces, double cycles, Callback<Index> work) const {
  deal_pieces(pieces, worthwhile(cost(pieces, cycles)), [&](Index piece, Index /*thread*/) { work(piece); });
}

void Threads::for_each_run(Index members, Index size, Index run, double cycles,
                           Callback<Index, Index, Index> work) const {
  const Index runs = divide_up(size, run);
  for_each(members * runs, cost(lesser(run, size), cycles), [&](Index piece) {
    const Index first = piece % runs * run;
    work(piece / runs, first, lesser(run, size - first));
  });
}

void Threads::for_each_problem(Index problems, double cycles, Callback<Index> work) const {
  const bool side_by_side = problems >= worthwhile(cycles);
  for_each(problems, side_by_side ? cycles : 0, work);
}

void run_in_parallel(int wanted, Callback<int, int> work) {
  if (wanted > 1) wanted = affordable(wanted);
  if (wanted <= 1) {
    work(0, 1);
    return;
  }
  std::mutex mutex;
  std::exception_ptr failure;
  const StopFlag* const stop = StopScope::current();
#pragma omp parallel num_threads(wanted) default(none) shared(work, mutex, failure, stop)
  {
    const IeeeMode mode;
    const StopScope scope(stop);
    try {
      work(omp_get_thread_num(), omp_get_num_threads());
    } catch (...) {
      const std::lock_guard lock(mutex);
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void deal_pieces(Index pieces, int wanted, Callback<Index, Index> work) {
  std::atomic<Index> next = 0;
  const StopFlag* const stop = StopScope::current();
  run_in_parallel(static_cast<int>(lesser<Index>(wanted, pieces)), [&](int thread, int threads) {
    const Index turn = threads == 1 ? pieces : divide_up(pieces, threads * turns_per_thread);
    for (Index first = next.fetch_add(turn); first < pieces; first = next.fetch_add(turn)) {
      for (Index piece = first; piece < lesser(pieces, first + turn); ++piece) {
        checkpoint(stop);
        work(piece, thread);
      }
    }
  });
}

int default_thread_count() { return omp_get_max_threads(); }

int most_thread_count() { return greater(omp_get_max_threads(), omp_get_num_procs()); }

}  // namespace verla::detail::cpu
