// The tasks of least squares in float64.
#include "gpu/kernels/tasks.hpp"

namespace verla::detail::gpu {

void provide_fit_float64(Stream& stream) { provide_fit_tasks<double>(stream); }

}  // namespace verla::detail::gpu
