// The routines of the LU family. verla/lu.hpp says what each does.
#pragma once

#include "routine/request.hpp"

namespace verla::detail {

extern const Routine getrf_routine;
extern const Routine plu_routine;
extern const Routine gedet_routine;
extern const Routine gelogdet_routine;
extern const Routine getrs_routine;
extern const Routine gesv_routine;
extern const Routine geinv_routine;

/// It rejects NaN, which in a request would stand for the default.
void set_least_rcond(Request& request, double rcond);

}  // namespace verla::detail
