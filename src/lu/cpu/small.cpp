// Deals small matrices to the threads.
#include "lu/small.hpp"

#include "backends/cpu/stack_jobs.hpp"
#include "lu/cpu/simd.hpp"
#include "lu/jobs.hpp"

namespace verla::detail::cpu {
namespace {

template <class T>
void solve_ordinary_lu(const Processor& cpu, const SolveOrdinaryLu<T>& job) {
  const Index n = job.call.a.view.rows;
  for_each_run_of_members(
      cpu, job.call.a.view.count, n * n * (n + 4 * job.call.x.cols + 64) / 8,
      [&](Index first, Index count) { cpu.kernels<LuKernels<T>>().solve_ordinary(job.call, n, first, count); });
}

}  // namespace

void provide_small_lu(Stream& stream) {
  for_each_scalar([&]<class T>() {
    provide<SolveOrdinaryLu<T>, solve_ordinary_lu<T>>(stream);
    give_stack_jobs<FinishSmallLu<T>>(stream);
  });
}

}  // namespace verla::detail::cpu
