// Small matrices in shared memory: a thread to each of many tiny ones, and otherwise a group.
#include "eig/small.hpp"

#include "eig/gpu/whole_group.hpp"

namespace verla::detail::gpu {
namespace {

template <class T>
struct ThreadPerEig {
  static constexpr int threads = warp_size;

  SolveSmallEig<T> job;
  SmallEigLayout<T> layout;

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    const Index b = group.index() * threads + group.thread();
    if (b < job.call.a.count) SmallEig<T>(job, b, layout, shared + group.thread() * layout.bytes(false)).run(Alone{});
  }
};

template <class T>
struct GroupPerEig {
  static constexpr int threads = most_crew_threads;

  SolveSmallEig<T> job;
  SmallEigLayout<T> layout;
  int width;

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    SmallEig<T>(job, group.index(), layout, shared + group_crew_bytes).run(WholeGroup{group, width, shared});
  }
};

template <class T>
void solve_small_eig(Stream& stream, const SolveSmallEig<T>& job) {
  const int n = job.call.order();
  const Index count = job.call.a.count;
  const SmallEigLayout<T> packed{n, n};
  const int bytes = warp_size * packed.bytes(false);
  const bool are_many = count * warp_size >= stream.tuning.busy_threads;
  if (n <= stream.tuning.of<EigTuning>().thread_order && are_many && bytes <= stream.tuning.group_bytes)
    return launch(stream, divide_up(count, warp_size), {warp_size, bytes}, ThreadPerEig<T>{job, packed});

  // Half of the threads take T, and half Q.
  const auto layout = SmallEigLayout<T>::of_group(n);
  const int width = crew_threads(stream, n <= warp_size ? n : 2 * divide_up(n, warp_size) * warp_size);
  launch(stream, count, {width, group_crew_bytes + layout.bytes(job.spill != nullptr)},
         GroupPerEig<T>{job, layout, width});
}

}  // namespace

void provide_small_eig(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(solve_small_eig<T>); });
}

}  // namespace verla::detail::gpu
