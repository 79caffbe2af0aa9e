// The tasks of the eigensolver and QR.
#include "gpu/kernels/tasks.hpp"

namespace verla::detail::gpu {

void provide_tasks(Stream& stream) {
  for_each_factoring_job([&]<class Job>() { stream.provide(run_tasks<Job>); });
}

}  // namespace verla::detail::gpu
