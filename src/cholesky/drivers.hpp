// The routines of the Cholesky family. verla/cholesky.hpp says what each does.
#pragma once

#include "routine/request.hpp"

namespace verla::detail {

extern const Routine potrf_routine;
extern const Routine potrs_routine;
extern const Routine pstrf_routine;
extern const Routine check_cholesky_routine;

/// For pstrf. It rejects NaN, which in a request would stand for the default.
void set_pivot_tolerance(Request& request, double tolerance);

}  // namespace verla::detail
