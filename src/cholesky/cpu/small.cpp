// Runs the jobs for small matrices, a thread to a matrix, which it holds on its stack.
#include "backends/cpu/processor.hpp"
#include "cholesky/small_solve.hpp"

namespace verla::detail::cpu {
namespace {

template <class Job>
void run_on_stack(const Processor& cpu, const Job& job) {
  constexpr Index operations_per_run = Index{1} << 14;
  constexpr Index overhead = 32;
  const TaskGrid grid = job.grid();
  const Index operations = grid.length + overhead;
  const auto run = [&](Index /*member*/, Index first, Index count) {
    const Job own = job;  // no store through a view can change a local copy
    typename Job::Work work;
    for (Index b = first; b < first + count; ++b) own.run(Alone{}, b, work);
  };
  cpu.threads.for_each_run(1, grid.count, divide_up(operations_per_run, operations), cost(operations), run);
}

template <class... Jobs>
void give_stack_jobs(Stream& stream) {
  (provide<Jobs, run_on_stack<Jobs>>(stream), ...);
}

}  // namespace

void provide_small_cholesky(Stream& stream) {
  for_each_scalar(
      [&]<class T>() { give_stack_jobs<FactorLeaf<T>, FactorSmallCholesky<T>, SolveSmallCholesky<T>>(stream); });
}

}  // namespace verla::detail::cpu
