// Runs the jobs that are written once for all back ends, a thread to a run of tasks.
#pragma once

#include <atomic>

#include "backends/cpu/processor.hpp"
#include "backends/cpu/tiles.hpp"
#include "runtime/task.hpp"

namespace verla::detail::cpu {

/// A thread takes tasks that go through about this many entries at once.
inline constexpr Index task_entries_per_run = 16 * Run::length;

/// What starting a task costs, in entries.
inline constexpr Index task_overhead = 16;

/// One thread among others.
struct ThreadCrew : Alone {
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
    for (Index item = first; item < first + items; ++item) own.run(ThreadCrew{}, b, item);
  };
  cpu.threads.for_each_run(grid.count, grid.items, divide_up(task_entries_per_run, entries),
                           cost(entries, cycles_per_entry), run);
}

/// A thread takes a strip of the lines that are written, and goes through it tile by tile.
template <class T, class Rule>
void run_tasks(const Processor& cpu, const Transcribe<T, Rule>& job) {
  const bool by_rows = lies_by_rows(job.to);
  const MatrixView<T> lines = by_rows ? job.to.transposed() : job.to;
  const auto write = [&](Index b, Index first, Index width) {
    const auto entry = job.rule.member(b);
    const MatrixView<T> to = lines.member(b);
    if (by_rows) return for_each_entry(0, to.rows, first, width, [=](Index j, Index i) { to(j, i) = entry(i, j); });
    for_each_entry(0, to.rows, first, width, [=](Index i, Index j) { to(i, j) = entry(i, j); });
  };
  if (!lines.empty())
    cpu.threads.for_each_run(lines.count, lines.cols, tile_order, cost(lines.rows, cycles_per_entry), write);
}

class TaskRunner {
 public:
  TaskRunner(Stream& stream) : stream_(stream) {}

  template <class... Jobs>
  void provide() const {
    (stream_.provide<Jobs>([](Stream& on, const Jobs& job) { run_tasks(processor_of(on), job); }), ...);
  }

 private:
  Stream& stream_;
};

}  // namespace verla::detail::cpu
