// The tasks of least squares in float32.
#include "gpu/kernels/tasks.hpp"

namespace verla::detail::gpu {

void provide_fit_float32(Stream& stream) { provide_fit_tasks<float>(stream); }

}  // namespace verla::detail::gpu
