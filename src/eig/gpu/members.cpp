// The jobs that one group does for each matrix.
#include "eig/gpu/whole_group.hpp"
#include "eig/jobs.hpp"
#include "eig/panel.hpp"
#include "eig/reorder.hpp"

namespace verla::detail::gpu {
namespace {

template <class Job>
struct GroupPerMember {
  static constexpr int threads = most_crew_threads;

  Job job;
  int width;

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    job.run(WholeGroup{group, width, shared}, group.index(), 0);
  }
};

template <class Job>
void run_members(Stream& stream, const Job& job) {
  constexpr Index entries_per_thread = 4;
  const TaskGrid grid = job.grid();
  const int width = crew_threads(stream, divide_up(grid.length, entries_per_thread));
  launch(stream, grid.count, {width, group_crew_bytes}, GroupPerMember<Job>{job, width});
}

}  // namespace

void provide_eig_members(Stream& stream) {
  for_each_scalar([&]<class T>() {
    stream.provide(run_members<BalanceMatrix<T>>);
    stream.provide(run_members<ReduceColumn<T>>);
    stream.provide(run_members<ReorderSchur<T>>);
    stream.provide(run_members<ConcludeEig<T>>);
  });
}

}  // namespace verla::detail::gpu
