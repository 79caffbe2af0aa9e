// Runs the jobs of backend/tasks, which are written once for every back end.
#include <atomic>

#include "backend/tasks/all_tasks.hpp"
#include "cpu/jobs.hpp"
#include "cpu/tiles.hpp"

namespace verla::detail::cpu {
namespace {

/// A thread takes tasks that go through about this many entries at once.
constexpr Index task_entries_per_run = 16 * Run::length;

/// What starting a task costs, in entries.
constexpr Index task_overhead = 16;

/// One thread among others.
struct Crew : Alone {
  /// Most calls only read, and so leave the cache line shared. An exchange fails only if the target has grown.
  template <class R>
  static void raise(R& target, R x) {
    const std::atomic_ref<R> shared(target);
    R seen = shared.load(std::memory_order_relaxed);
    while (same_bits<Bits<R>>(seen) < same_bits<Bits<R>>(x)) {
      if (shared.compare_exchange_strong(seen, x, std::memory_order_relaxed)) return;
    }
  }
};

template <class Job>
void run_tasks(const Processor& cpu, const Job& job) {
  const TaskGrid grid = job.grid();
  if (grid.items <= 0 || grid.count <= 0) return;
  const Index entries = greater(grid.length, Index{0}) + task_overhead;
  const auto run = [&](Index b, Index first, Index items) {
    const Job own = job;  // no store through a view can change a local copy, so its fields stay in registers
    for (Index item = first; item < first + items; ++item) own.run(Crew{}, b, item);
  };
  cpu.threads.for_each_run(grid.count, grid.items, divide_up(task_entries_per_run, entries),
                           cost(entries, cycles_per_entry), run);
}

}  // namespace

void provide_task_jobs(Stream& stream) {
  const auto provide_job = [&]<class Job>() { provide<Job, run_tasks<Job>>(stream); };
  for_each_factoring_job(provide_job);
  for_each_scalar([&]<class T>() { for_each_fit_job<T>(provide_job); });
}

}  // namespace verla::detail::cpu
