// The routine of the matrix exponential. verla/exponential.hpp says what it does.
#pragma once

#include "routine/request.hpp"

namespace verla::detail {

extern const Routine geexp_routine;

}  // namespace verla::detail
