// The routines for general square matrices. verla/eig.hpp says what each does.
#pragma once

#include "routine/request.hpp"

namespace verla::detail {

extern const Routine gehrd_routine;
extern const Routine gees_routine;
extern const Routine trsen_routine;
extern const Routine turn_basis_routine;
extern const Routine geev_routine;

}  // namespace verla::detail
