#include "backends/cpu/threads.hpp"

#include <omp.h>

#include <atomic>
#include <exception>
#include <mutex>
#include <vector>

#include "backends/cpu/team.hpp"
#include "runtime/host/ieee_mode.hpp"
#include "runtime/host/memory_limits.hpp"

namespace verla::detail::cpu {
namespace {

/// Several times the cost of starting and joining a parallel region, and of a loop of a team that stands by.
constexpr double least_cycles_per_thread = 40e3;
constexpr double least_cycles_per_helper = 8e3;

/// Threads take several pieces at once from a long list, but come back often enough to end together.
constexpr Index turns_per_thread = 32;

/// OpenMP keeps the threads of this thread's last region, and GNU OpenMP ends those that the next does not have.
thread_local int kept_threads = 1;

/// A region never shrinks, since a later one would have to start new threads. OpenMP ends the process if it cannot, so
/// one grows only where there is room.
int region_size(int wanted) {
  if (wanted > kept_threads && has_room_for_threads(wanted - kept_threads)) kept_threads = wanted;
  return kept_threads;
}

}  // namespace

int Threads::worthwhile(double cycles) const {
  if (cycles < 2 * least_cycles_per_helper || count_ == 1) return 1;
  if (const Team* const team = Team::at_hand())
    return static_cast<int>(lesser<double>(team->size(), cycles / least_cycles_per_helper));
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
  Team* const team = wanted > 1 ? Team::at_hand() : nullptr;
  if (team != nullptr) wanted = lesser(wanted, team->size());
  if (team == nullptr && wanted > 1) wanted = omp_in_parallel() != 0 ? 1 : lesser(wanted, region_size(wanted));
  if (wanted <= 1) return work(0, 1);
  std::mutex mutex;
  std::exception_ptr failure;
  const auto attempt = [work, &mutex, &failure](int share, int shares) {
    try {
      work(share, shares);
    } catch (...) {
      const std::lock_guard lock(mutex);
      failure = std::current_exception();
    }
  };
  if (team != nullptr) {
    team->run(wanted, attempt);
  } else {
    const StopFlag* const stop = StopScope::current();
#pragma omp parallel num_threads(kept_threads) default(none) shared(attempt, stop, wanted)
    {
      const IeeeMode mode;
      const StopScope scope(stop);
      if (omp_get_thread_num() < wanted) attempt(omp_get_thread_num(), lesser(wanted, omp_get_num_threads()));
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void deal_pieces(Index pieces, int wanted, Callback<Index, Index> work) {
  alignas(cache_line_bytes) std::atomic<Index> dealt = 0;
  const StopFlag* const stop = StopScope::current();
  run_in_parallel(static_cast<int>(lesser<Index>(wanted, pieces)), [=, &dealt](int thread, int threads) {
    const Index turn = threads == 1 ? pieces : divide_up(pieces, threads * turns_per_thread);
    const Index owned = threads * turn;
    for (Index first = thread * turn; first < pieces; first = owned < pieces ? owned + dealt.fetch_add(turn) : pieces) {
      for (Index piece = first; piece < lesser(pieces, first + turn); ++piece) {
        checkpoint(stop);
        work(piece, thread);
      }
    }
  });
}

void deal_rounds(Index rounds, Index pieces, int wanted, Callback<Index, Index> work) {
  if (rounds == 1) return deal_pieces(pieces, wanted, [&](Index piece, Index /*thread*/) { work(0, piece); });
  std::vector<std::atomic<Index>> finished(pieces);
  std::atomic<Index> next = 0;
  std::atomic<bool> failed = false;
  run_in_parallel(static_cast<int>(lesser<Index>(wanted, pieces)), [&](int /*share*/, int /*shares*/) {
    try {
      for (Index turn = next++; turn < rounds * pieces; turn = next++) {
        wait_until([&] { return finished[turn % pieces] == turn / pieces || failed; });
        if (failed) return;
        checkpoint();
        work(turn / pieces, turn % pieces);
        ++finished[turn % pieces];
      }
    } catch (...) {
      failed = true;
      throw;
    }
  });
}

void keep_threads_within(int limit) { kept_threads = lesser(kept_threads, limit); }

int default_thread_count() { return omp_get_max_threads(); }

int most_thread_count() { return greater(omp_get_max_threads(), omp_get_num_procs()); }

}  // namespace verla::detail::cpu
