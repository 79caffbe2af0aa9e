// Deals small pairs to the threads.
#include "generalized/small.hpp"

#include "backends/cpu/stack_jobs.hpp"
#include "generalized/cpu/thread_steps.hpp"
#include "generalized/tuning.hpp"

namespace verla::detail::cpu {
namespace {

template <template <class> class Job, class T>
void run_pencils(const Processor& cpu, const Job<T>& job) {
  for_each_run_of_members(cpu, job.grid().count, job.grid().length, [&](Index first, Index count) {
    const Job<T> own = job;  // no store through a view can change a local copy
    PencilWork<T, max_small_pencil_order> work;
    const Alone crew;
    for (Index b = first; b < first + count; ++b)
      own.run(ThreadPencilSteps<T, max_small_pencil_order>(crew, work, job.standard.rows), b);
  });
}

}  // namespace

void provide_small_pencils(Stream& stream) {
  for_each_scalar([&]<class T>() {
    provide<ReduceSmallPencils<T>, run_pencils<ReduceSmallPencils, T>>(stream);
    provide<FinishSmallPencils<T>, run_pencils<FinishSmallPencils, T>>(stream);
  });
}

}  // namespace verla::detail::cpu
