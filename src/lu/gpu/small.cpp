// Gives each small matrix that is left to a warp.
#include "lu/small.hpp"

#include "backends/gpu/small_jobs.hpp"

namespace verla::detail::gpu {

void provide_small_lu(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(run_in_shared_memory<FinishSmallLu<T>>); });
}

}  // namespace verla::detail::gpu
