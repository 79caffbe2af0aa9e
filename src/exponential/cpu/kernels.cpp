// Deals small exponentials, and the tiles of large ones, to the threads.
#include "backends/cpu/stack_jobs.hpp"
#include "backends/cpu/tasks.hpp"
#include "exponential/cpu/simd.hpp"
#include "exponential/small.hpp"

namespace verla::detail::cpu {
namespace {

template <class T>
void exponentiate_small(const Processor& cpu, const ExponentiateSmall<T>& job) {
  const Index n = job.a.rows;
  for_each_run_of_members(cpu, job.a.count, 1000 + 4 * n * n * (n + 16), [&](Index first, Index count) {
    for (Index b = first; b < first + count; ++b)
      n <= small_run ? exponentiate_alone<small_run>(job, b)
                     : exponentiate_alone<max_small_exponential_order<T>>(job, b);
  });
}

template <class T>
void trace_tiles(const Processor& cpu, const TraceTiles<T>& job) {
  const Course<T>& course = job.course;
  cpu.threads.for_each_run(course.a.count, course.tiles(), course.tiles_across(),
                           cost(course.edge, course.edge, cycles_per_entry), [&](Index b, Index first, Index tiles) {
                             if (!course.progress[b].wants(job.subject)) return;
                             for (Index number = first; number < first + tiles; ++number) {
                               cpu.kernels<ExponentialKernels<T>>().trace({course, job.subject, b, number},
                                                                          job.subject != Subject::series);
                             }
                             if (first == 0) course.progress[b].is_traced = true;
                           });
}

}  // namespace

void provide_exponential(Stream& stream) {
  for_each_scalar([&]<class T>() {
    provide<ExponentiateSmall<T>, exponentiate_small<T>>(stream);
    provide<TraceTiles<T>, trace_tiles<T>>(stream);
    TaskRunner(stream).provide<TakeTrace<T>>();
  });
}

}  // namespace verla::detail::cpu
