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
template <bool ByRows, class T, class Rule>
void transcribe_lines(const Transcribe<T, Rule>& job, Index b, Index first, Index width) {
  const Rule rule = job.rule.member(b);
  const MatrixView<const T> from = (ByRows ? job.from.transposed() : job.from).member(b);
  const MatrixView<T> to = (ByRows ? job.to.transposed() : job.to).member(b);
  const Diagonals read = ByRows ? job.read.transposed() : job.read;
  for (Index top = 0; top < to.rows; top += tile_order) {
    const Index height = lesser(tile_order, to.rows - top);
    decltype(rule.row(0)) along[tile_order];
    for (Index i = 0; i < height; ++i) along[i] = ByRows ? rule.col(top + i) : rule.row(top + i);
    for (Index j = first; j < first + width; ++j) {
      const auto line = ByRows ? rule.row(j) : rule.col(j);
      const std::uint32_t is_read = read.transposed().bits_of_row<1>(j, top, to.rows);
      for (Index i = 0; i < height; ++i) {
        const T entry = (is_read >> i & 1U) != 0 ? from(top + i, j) : T{};
        to(top + i, j) = ByRows ? rule(entry, line, along[i]) : rule(entry, along[i], line);
      }
    }
  }
}

template <class T, class Rule>
void run_tasks(const Processor& cpu, const Transcribe<T, Rule>& job) {
  if (job.to.empty()) return;
  const bool by_rows = lies_by_rows(job.to);
  const MatrixView<T> lines = by_rows ? job.to.transposed() : job.to;
  cpu.threads.for_each_run(
      lines.count, lines.cols, tile_order, cost(lines.rows, cycles_per_entry), [&](Index b, Index first, Index width) {
        by_rows ? transcribe_lines<true>(job, b, first, width) : transcribe_lines<false>(job, b, first, width);
      });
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
