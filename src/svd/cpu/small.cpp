// Deals small matrices to the threads.
#include "backends/cpu/processor.hpp"
#include "svd/cpu/simd.hpp"

namespace verla::detail::cpu {
namespace {

template <class T>
void solve_small_svd(const Processor& cpu, const SolveSmallSvd<T>& job) {
  constexpr Index cycles_per_run = Index{1} << 19;
  const Index cycles = 8 * job.a.rows * job.a.cols * (job.a.cols + 24);
  cpu.threads.for_each_run(
      1, job.a.count, divide_up(cycles_per_run, cycles), cost(cycles),
      [&](Index /*member*/, Index first, Index count) { cpu.kernels<SvdKernels<T>>().solve_small(job, first, count); });
}

}  // namespace

void provide_small_svd(Stream& stream) {
  for_each_scalar([&]<class T>() { provide<SolveSmallSvd<T>, solve_small_svd<T>>(stream); });
}

}  // namespace verla::detail::cpu
