// The exponential of a small matrix in one kernel: a thread to a tiny one, and otherwise a warp.
#include "exponential/small.hpp"

#include "backends/gpu/tasks.hpp"

namespace verla::detail::gpu {
namespace {

template <class T>
struct ThreadPerExponential {
  ExponentiateSmall<T> job;

  VERLA_DEVICE void operator()(const Group& /*group*/, Index b, Index /*item*/) const {
    exponentiate_alone<small_run>(job, b);
  }
};

/// A group is one warp, which leaves as soon as its own matrix is done.
template <class T>
struct WarpPerExponential {
  using Solver = SmallExponential<T, WarpCrew, 2 * small_run>;
  static constexpr int threads = warp_size;
  static_assert(Solver::bytes(max_small_exponential_order<T>) <= max_shared_bytes);

  ExponentiateSmall<T> job;

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    Solver(job, {group}, group.index(), shared).run();
  }
};

template <class T>
void exponentiate_small(Stream& stream, const ExponentiateSmall<T>& job) {
  using Kernel = WarpPerExponential<T>;
  if (job.a.rows <= small_run) return launch_thread_per_item(stream, 1, job.a.count, ThreadPerExponential<T>{job});
  launch(stream, job.a.count, GroupSize{Kernel::threads, Kernel::Solver::bytes(job.a.rows)}, Kernel{job});
}

}  // namespace

void provide_small_exponential(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(exponentiate_small<T>); });
}

}  // namespace verla::detail::gpu
