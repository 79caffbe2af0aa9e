// The tasks of least squares in complex128.
#include "gpu/kernels/tasks.hpp"

namespace verla::detail::gpu {

void provide_fit_complex128(Stream& stream) { provide_fit_tasks<Complex<double>>(stream); }

}  // namespace verla::detail::gpu
