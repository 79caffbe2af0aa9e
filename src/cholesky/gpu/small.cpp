// Runs the jobs for small matrices, a warp to a matrix, which it holds in shared memory.
#include "backends/gpu/tasks.hpp"
#include "cholesky/small_solve.hpp"

namespace verla::detail::gpu {
namespace {

/// The warps of a group share nothing, and never wait for each other.
template <class Job>
struct WarpPerSquare {
  static constexpr int warps = lesser<int>(4, max_shared_bytes / sizeof(typename Job::Work));
  static constexpr int threads = warps * warp_size;
  struct Shared {
    typename Job::Work of_warp[warps];
  };

  Job job;
  Index count;

  VERLA_DEVICE void operator()(const Group& group, Shared& shared) const {
    const Index b = group.index() * warps + warp_of(group);
    if (b < count) job.run(WarpCrew{group}, b, shared.of_warp[warp_of(group)]);
  }
};

template <class Job>
void run_in_shared_memory(Stream& stream, const Job& job) {
  const Index count = job.grid().count;
  launch(stream, divide_up(count, WarpPerSquare<Job>::warps), WarpPerSquare<Job>{job, count});
}

}  // namespace

void provide_small_cholesky(Stream& stream) {
  for_each_scalar([&]<class T>() {
    stream.provide(run_in_shared_memory<FactorLeaf<T>>);
    stream.provide(run_in_shared_memory<FactorSmallCholesky<T>>);
    stream.provide(run_in_shared_memory<SolveSmallCholesky<T>>);
  });
}

}  // namespace verla::detail::gpu
