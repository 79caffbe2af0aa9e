// The routines of the functions of Hermitian matrices. verla/functions.hpp says what they do.
#pragma once

#include "routine/request.hpp"

namespace verla::detail {

/// `w` and `v` get the eigensystem, which derivatives need, unless they are empty.
extern const Routine hefun_routine;

/// V·diag(w)·Vᴴ for a unitary V, with the check of that product.
extern const Routine hecomp_routine;

}  // namespace verla::detail
