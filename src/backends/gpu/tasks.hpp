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

/// The lowest `end` bits, of at most Count.
template <int Count>
VERLA_DEVICE std::uint32_t bits_before(int end) {
  return end >= Count ? ~0U >> (32 - Count) : (1U << greater(end, 0)) - 1;
}

/// Calls visit(k, bit k of marks, first + k·step). Where all are marked, that takes a fifth of the instructions.
template <int Count, class T, class Visit>
VERLA_DEVICE void for_marked(std::uint32_t marks, T* first, Index step, Visit visit) {
  if ((~marks & bits_before<Count>(Count)) == 0) {
    VERLA_UNROLL
    for (int k = 0; k < Count; ++k, first += step) visit(k, true, first);
  } else {
    VERLA_UNROLL
    for (int k = 0; k < Count; ++k, first += step) visit(k, (marks >> k & 1U) != 0, first);
  }
}

/// Sets entries[k] to entry (i, first + k·Step) of the first member, or to zero outside the band and the matrix.
template <int Step, class T, int Count>
VERLA_DEVICE void load_along_row(const MatrixView<const T>& a, const Diagonals& band, Index i, Index first,
                                 T (&entries)[Count]) {
  const std::uint32_t is_read = i < a.rows ? band.bits_of_row<Step>(i, first, a.cols) : 0;
  for_marked<Count>(is_read, a.data + i * a.row_stride + first * a.col_stride, Step * a.col_stride,
                    [&](int k, bool marked, const T* entry) { entries[k] = marked ? *entry : T{}; });
}

/// Turns Run columns of 32 rows, which a warp has loaded row after row, so that each lane has its own row.
template <class T, int Run>
VERLA_DEVICE void turn_run(const Group& group, T* tile, T (&entries)[Run]) {
  const int lane = lane_of(group);
  VERLA_UNROLL
  for (int k = 0; k < Run; ++k) tile[(k * (warp_size / Run) + lane / Run) * (Run + 1) + lane % Run] = entries[k];
  group.sync_warp();
  VERLA_UNROLL
  for (int k = 0; k < Run; ++k) entries[k] = tile[lane * (Run + 1) + k];
  group.sync_warp();
}

/// A group owns a square tile. The barrier hands it over, with what its rows and columns share.
template <class T, class Rule>
struct TranscribeTile {
  static constexpr int edge = sizeof(T) <= 8 ? 64 : 32;
  static constexpr int lines = 4;
  static constexpr int threads = lines * edge;
  static constexpr bool ignores_warps = true;
  using Line = decltype(std::declval<Rule>().row(0));
  struct Shared {
    T tile[edge * (edge + 1)];
    Line rows[edge];
    Line cols[edge];
  };

  Transcribe<T, Rule> job;

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const Tile tile = tile_of<edge>(group, job.to);
    if (job.lower_only && tile.col > tile.row) return;
    const Rule rule = job.rule.member(tile.member);
    const int along = group.thread() % edge;
    const int line = group.thread() / edge;
    const auto block = [&](auto a) {
      return a.member(tile.member)
          .block(tile.row, tile.col, lesser<Index>(edge, a.rows - tile.row), lesser<Index>(edge, a.cols - tile.col));
    };
    const MatrixView<const T> from = block(job.from);
    const Diagonals read = job.read.from(tile.row, tile.col);
    const bool reads_rows = lies_by_rows(job.from);
    T entries[edge / lines];
    load_along_row<lines>(reads_rows ? from.transposed() : from, reads_rows ? read.transposed() : read, along, line,
                          entries);
    if (line == 0 && along < from.rows) shared.rows[along] = rule.row(tile.row + along);
    if (line == 1 && along < from.cols) shared.cols[along] = rule.col(tile.col + along);
    VERLA_UNROLL
    for (int k = 0; k < edge / lines; ++k) shared.tile[(k * lines + line) * (edge + 1) + along] = entries[k];
    group.sync();

    const bool by_rows = lies_by_rows(job.to);
    const MatrixView<T> to = by_rows ? block(job.to).transposed() : block(job.to);
    if (along >= to.rows) return;
    const int step = by_rows == reads_rows ? edge + 1 : 1;
    const T* const staged = shared.tile + along * (edge + 2 - step);
    const Line own = (by_rows ? shared.cols : shared.rows)[along];
    const auto write = [&](auto entry) {
      const auto count = static_cast<int>(to.cols);
      Index offset = along * to.row_stride + line * to.col_stride;
      for (int k = line; k < count; k += lines, offset += lines * to.col_stride) to.data[offset] = entry(k);
    };
    if (by_rows) return write([&](int k) { return rule(staged[k * step], shared.rows[k], own); });
    write([&](int k) { return rule(staged[k * step], own, shared.cols[k]); });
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
