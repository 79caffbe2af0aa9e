// The matrix product and the triangular solve, as routines. verla/blas.hpp says what each does.
#pragma once

#include "routine/routine.hpp"

namespace verla::detail {

extern const Routine gemm_routine;  ///< `c` may be empty if beta is zero.
extern const Routine trsm_routine;

}  // namespace verla::detail
