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

class TaskRunner {
 public:
  TaskRunner(Stream& stream) : stream_(stream) {}

  template <class... Jobs>
  void provide() const {
    (stream_.provide(run_tasks<Jobs>), ...);
  }

 private:
  Stream& stream_;
};

}  // namespace verla::detail::gpu
