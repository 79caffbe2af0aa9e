// Runs the jobs that are written once for all back ends: a warp to a task, or a group to a long one.
#pragma once

#include "backends/gpu/work_group.hpp"
#include "runtime/task.hpp"

namespace verla::detail::gpu {

struct WarpCrew {
  static constexpr int width = warp_size;

  Group group;

  [[nodiscard]] VERLA_DEVICE int lane() const { return lane_of(group); }
  VERLA_DEVICE void sync() const { group.sync_warp(); }

  template <class T, class Op>
  [[nodiscard]] VERLA_DEVICE T reduce(T value, Op op) const {
    return group.reduce<width>(value, op);
  }

  /// Magnitudes order as their bits do.
  template <class R>
  VERLA_DEVICE static void raise(R& target, R value) {
    atomic_max(reinterpret_cast<Bits<R>*>(&target), same_bits<Bits<R>>(value));
  }
};

struct GroupCrew {
  static constexpr int width = 256;

  /// Room for a GroupReduction of any scalar.
  struct Shared {
    alignas(16) std::byte bytes[sizeof(GroupReduction<Complex<double>, width>)];
  };

  Group group;
  Shared& shared;

  [[nodiscard]] VERLA_DEVICE int lane() const { return group.thread(); }
  VERLA_DEVICE void sync() const { group.sync(); }

  template <class T, class Op>
  [[nodiscard]] VERLA_DEVICE T reduce(T value, Op op) const {
    return reinterpret_cast<GroupReduction<T, width>&>(shared)(group, value, op);
  }
};

template <class Job>
struct WarpTask {
  Job job;

  VERLA_DEVICE void operator()(const Group& group, Index b, Index item) const { job.run(WarpCrew{group}, b, item); }
};

template <class Job>
struct GroupTask {
  static constexpr int threads = GroupCrew::width;
  using Shared = GroupCrew::Shared;

  Job job;
  Index items;

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    job.run(GroupCrew{group, shared}, group.index() / items, group.index() % items);
  }
};

template <class Job>
void run_tasks(Stream& stream, const Job& job) {
  const TaskGrid grid = job.grid();
  if (grid.items == 0 || grid.count == 0) return;
  if constexpr (requires { Job::long_tasks; }) {
    if (grid.length > stream.tuning.long_sum_rows)
      return launch(stream, grid.items * grid.count, GroupTask<Job>{job, grid.items});
  }
  launch_warp_per_item(stream, grid.items, grid.count, WarpTask<Job>{job});
}

/// A group owns a square tile. If that is read one way and written the other, the barrier hands it over.
template <class T, class Rule>
struct TranscribeTile {
  static constexpr int edge = sizeof(T) <= 8 ? 64 : 32;
  static constexpr int lines = 4;
  static constexpr int threads = lines * edge;
  static constexpr bool ignores_warps = true;
  struct Shared {
    T tile[edge][edge + 1];
  };

  Transcribe<T, Rule> job;

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const Tile tile = tile_of<edge>(group, job.to);
    if (job.lower_only && tile.col > tile.row) return;
    const auto entry = job.rule.member(tile.member);
    const int along = group.thread() % edge;
    const int line = group.thread() / edge;
    T entries[edge / lines];
    // Past the matrix, entries repeat.
    const auto last_row = static_cast<int>(lesser<Index>(edge, job.to.rows - tile.row) - 1);
    const auto last_col = static_cast<int>(lesser<Index>(edge, job.to.cols - tile.col) - 1);
    const auto read = [&](int i, int j) {
      return entry(tile.row + lesser(i, last_row), tile.col + lesser(j, last_col));
    };
    if (job.reads_by_rows) {
      VERLA_UNROLL
      for (int k = 0; k < edge / lines; ++k) entries[k] = read(k * lines + line, along);
    } else {
      VERLA_UNROLL
      for (int k = 0; k < edge / lines; ++k) entries[k] = read(along, k * lines + line);
    }
    const bool by_rows = lies_by_rows(job.to);
    if (by_rows != job.reads_by_rows) {
      VERLA_UNROLL
      for (int k = 0; k < edge / lines; ++k) shared.tile[k * lines + line][along] = entries[k];
      group.sync();
      VERLA_UNROLL
      for (int k = 0; k < edge / lines; ++k) entries[k] = shared.tile[along][k * lines + line];
    }
    if (along > (by_rows ? last_col : last_row)) return;
    const MatrixView<T> block = job.to.member(tile.member).block(tile.row, tile.col, last_row + 1, last_col + 1);
    const MatrixView<T> to = by_rows ? block.transposed() : block;
    VERLA_UNROLL
    for (int k = 0; k < edge / lines; ++k) {
      if (k * lines + line < static_cast<int>(to.cols)) to(along, k * lines + line) = entries[k];
    }
  }
};

template <class T, class Rule>
void run_tasks(Stream& stream, const Transcribe<T, Rule>& job) {
  using Kernel = TranscribeTile<T, Rule>;
  if (!job.to.empty()) launch(stream, count_tiles<Kernel::edge>(job.to), Kernel{job});
}

class TaskRunner {
 public:
  TaskRunner(Stream& stream) : stream_(stream) {}

  template <class... Jobs>
  void provide() const {
    (stream_.provide<Jobs>([](Stream& on, const Jobs& job) { run_tasks(on, job); }), ...);
  }

 private:
  Stream& stream_;
};

}  // namespace verla::detail::gpu
