// The routine of least squares. verla/least_squares.hpp says what it does.
#pragma once

#include "routine/request.hpp"

namespace verla::detail {

extern const Routine gelsy_routine;

/// Rejects a share that is NaN too, which as an option stands for none.
Request& set_rcond(Request& request, const std::optional<double>& rcond);

}  // namespace verla::detail
