// The tasks of least squares in complex64.
#include "gpu/kernels/tasks.hpp"

namespace verla::detail::gpu {

void provide_fit_complex64(Stream& stream) { provide_fit_tasks<Complex<float>>(stream); }

}  // namespace verla::detail::gpu
