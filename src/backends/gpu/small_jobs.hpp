// Runs the jobs for small matrices: a warp to a matrix in shared memory, or a thread to one in its registers.
#pragma once

#include "backends/gpu/tasks.hpp"

namespace verla::detail::gpu {

template <class Job>
concept MayBeDone = requires(const Job& job) { job.is_done(0); };

/// A warp goes through `span` members, and looks at all of them first, since most may be done. The warps of a group
/// share nothing, and never wait for each other.
template <class Job>
struct WarpPerSquare {
  static constexpr int warps = lesser<int>(4, max_shared_bytes / sizeof(typename Job::Work));
  static constexpr int threads = warps * warp_size;
  static constexpr int rounds = 8;
  struct Shared {
    typename Job::Work of_warp[warps];
  };

  Job job;
  Index count;
  int span;

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const Index first = (group.index() * warps + warp_of(group)) * span;
    unsigned own = 0;
    VERLA_UNROLL
    for (int round = 0; round < rounds; ++round) {
      const int place = round * warp_size + lane_of(group);
      bool is_left = place < span && first + place < count;
      if constexpr (MayBeDone<Job>) is_left = is_left && !job.is_done(first + place);
      own |= static_cast<unsigned>(is_left) << round;
    }
    VERLA_ROLLED
    for (int round = 0; round * warp_size < span; ++round) {
      for (unsigned left = group.ballot((own >> round & 1U) != 0); left != 0; left &= left - 1) {
        job.run(WarpCrew{group}, first + Index{round} * warp_size + lowest_bit(left), shared.of_warp[warp_of(group)]);
        group.sync_warp();
      }
    }
  }
};

template <class Job>
void run_in_shared_memory(Stream& stream, const Job& job) {
  using Kernel = WarpPerSquare<Job>;
  const Index count = job.grid().count;
  const Index span =
      lesser<Index>(divide_up(count * warp_size, stream.tuning.busy_threads), Kernel::rounds * warp_size);
  const int taken = MayBeDone<Job> ? static_cast<int>(span) : 1;
  launch(stream, divide_up(count, Index{Kernel::warps} * taken), Kernel{job, count, taken});
}

/// A warp writes the Rows×Cols matrices that its lanes have left in shared memory, column after column, so that
/// neighbours write neighbours. Lane l has member l, and only those in `lanes` are written.
template <int Rows, int Cols, class E, int Line>
VERLA_DEVICE void write_staged(int lane, unsigned lanes, const E (*from)[Line], const MatrixView<E>& to,
                               int offset = 0) {
  constexpr int size = Rows * Cols;
  const bool by_rows = Cols > 1 && to.col_stride == 1;
  const auto for_own_entries = [&](auto write) {
    VERLA_UNROLL
    for (int round = 0; round < size; ++round) {
      const int at = round * warp_size + lane;
      if ((lanes >> at / size & 1U) != 0) write(at, at / size, at % size);
    }
  };
  // Packed matrices need no arithmetic on their strides, which would be a tenth of all the work.
  if (to.batch_stride == size && to.row_stride == 1 && (Cols == 1 || to.col_stride == Rows)) {
    for_own_entries([&](int at, int b, int entry) { to.data[at] = from[b][offset + entry]; });
  } else if (to.batch_stride == size && by_rows && to.row_stride == Cols) {
    for_own_entries(
        [&](int at, int b, int entry) { to.data[at] = from[b][offset + entry / Cols + entry % Cols * Rows]; });
  } else {
    VERLA_ROLLED
    for (int at = lane; at < warp_size * size; at += warp_size) {
      if ((lanes >> at / size & 1U) != 0)
        to.member(at / size)(at % size % Rows, at % size / Rows) = from[at / size][offset + at % size];
    }
  }
}

/// The reports of a group's threads, as words that write_staged can deal out.
template <int Threads>
struct StagedReports {
  static constexpr int words = sizeof(Report) / sizeof(std::uint32_t);

  std::uint32_t of_thread[Threads][words];

  /// Returns the lanes that have a report. Its barrier publishes all that they have staged.
  VERLA_DEVICE unsigned write(const Group& group, const Report& own, Report* of_warp) {
    memcpy(of_thread[group.thread()], &own, sizeof(own));
    group.sync_warp();
    const unsigned lanes = group.ballot(own.status != Status::not_run);
    write_staged<words, 1>(lane_of(group), lanes, of_thread + warp_of(group) * warp_size,
                           column_major(reinterpret_cast<std::uint32_t*>(of_warp), words, 1, warp_size));
    return lanes;
  }
};

}  // namespace verla::detail::gpu
