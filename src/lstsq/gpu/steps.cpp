// AllSteps in one launch, which a matrix that needs no pivoting leaves at once.
#include "backends/gpu/beacon.hpp"
#include "backends/gpu/tasks.hpp"
#include "lstsq/careful.hpp"

namespace verla::detail::gpu {
namespace {

/// A whole group, of at most 32 warps.
template <int Threads>
struct StepCrew {
  static constexpr int width = Threads;
  static constexpr int shared_bytes = warp_size * sizeof(Complex<double>);

  Group group;
  std::byte* shared;

  [[nodiscard]] VERLA_DEVICE int lane() const { return group.thread(); }
  VERLA_DEVICE void sync() const { group.sync(); }

  /// The first barrier publishes the warps' values, and the second frees them for reuse.
  template <class N, class Op>
  [[nodiscard]] VERLA_DEVICE N reduce(N value, Op op) const {
    constexpr int warps = Threads / warp_size;
    N* const of_warp = reinterpret_cast<N*>(shared);
    value = group.reduce<warp_size>(value, op);
    if (lane_of(group) == 0) of_warp[warp_of(group)] = value;
    group.sync();
    value = of_warp[lane_of(group) % warps];
    group.sync();
    return group.reduce<warps>(value, op);
  }
};

/// Some groups own a matrix. The first chooses each pivot, and then all share the columns; they meet after each.
template <class Choose, class Apply, int Threads>
struct AllStepsKernel {
  static constexpr int threads = Threads;

  AllSteps<Choose, Apply> job;
  int groups;
  int warps;  // in a group; all that it may have, if it is to be a crew
  bool group_chooses;
  bool group_applies;

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    const Index b = group.index() / groups;
    const auto own = static_cast<int>(group.index() % groups);
    if (!job.state.has_chosen(b, 0)) return;
    const StepCrew<Threads> whole{group, shared};
    std::uint32_t meetings = 0;
    for (Index j = 0; j < job.steps; ++j) {
      meet(group, b, ++meetings);
      const Choose choice{job.state, j};
      if (own == 0 && group_chooses) choice.run(whole, b, 0);
      if (own == 0 && !group_chooses && warp_of(group) == 0) choice.run(WarpCrew{group}, b, 0);
      meet(group, b, ++meetings);
      if (!job.state.has_chosen(b, j + 1)) return;
      const Apply update{job.state, j};
      const Index items = update.grid().items;
      if (group_applies) {
        for (Index item = own; item < items; item += groups) update.run(whole, b, item);
      } else {
        for (Index item = own + groups * warp_of(group); item < items; item += groups * warps)
          update.run(WarpCrew{group}, b, item);
      }
    }
  }

 private:
  /// Each group has a beacon. A thread waits for one group.
  VERLA_DEVICE void meet(const Group& group, Index b, std::uint32_t meeting) const {
    group.sync();
    if (groups == 1) return;
    const auto beacon = [&](Index of) { return Beacon{job.mail.data + Beacon::words * (b * groups + of)}; };
    if (group.thread() == 0) beacon(group.index() % groups).show(meeting);
    group.sync();
    for (int other = group.thread(); other < groups; other += warps * warp_size) beacon(other).wait_for(meeting);
    group.sync();
  }
};

template <class T, class Choose, class Apply>
void take_all_steps(Stream& stream, const AllSteps<Choose, Apply>& job) {
  // Complex numbers need more registers than the largest group leaves.
  using Kernel = AllStepsKernel<Choose, Apply, lesser(max_group_threads, sizeof(T) <= 8 ? 1024 : 512)>;
  constexpr Index most_warps = Kernel::threads / warp_size;
  const TaskGrid grid = Apply{job.state, 0}.grid();
  const bool long_columns = grid.length > stream.tuning.long_sum_rows;
  const Index groups = greater<Index>(1, lesser(job.mail.size / 2 / grid.count, grid.items / (long_columns ? 1 : 8)));
  const Index to_fill = divide_up(stream.tuning.busy_threads * 4, grid.count * groups * warp_size);
  const Index warps =
      long_columns ? most_warps : lesser(lesser(most_warps, to_fill), divide_up(grid.items + 1, 2 * groups));

  // In rounds of loads. A group's barriers cost about sixteen.
  const Index by_groups = divide_up(grid.items, groups) * (divide_up(grid.length, Kernel::threads) + 16);
  const Index by_warps = divide_up(grid.items, groups * warps) * divide_up(grid.length, warp_size);
  const Kernel kernel{job, static_cast<int>(groups), static_cast<int>(warps), long_columns,
                      long_columns && by_groups < by_warps};
  const GroupSize size{kernel.warps * warp_size, StepCrew<Kernel::threads>::shared_bytes};
  if (groups == 1) return launch(stream, grid.count, size, kernel);
  stream.zero_bytes(job.mail.data, job.mail.size * Index{sizeof(std::uint64_t)});
  launch_together(stream, groups * grid.count, size, kernel);
}

}  // namespace

void provide_all_steps(Stream& stream) {
  for_each_scalar([&]<class T>() {
    stream.provide<EliminateAll<T>>(take_all_steps<T>);
    stream.provide<PivotAll<T>>(take_all_steps<T>);
  });
}

}  // namespace verla::detail::gpu
