// The routine of least squares. verla/least_squares.hpp says what it does.
#pragma once

#include "routine/request.hpp"

namespace verla::detail {

extern const Routine gelsy_routine;

/// Rejects a share that is NaN too, which as an option stands for none.
Request& set_rcond(Request& request, const std::optional<double>& rcond);

/// Turns a request of gelsy into one of gelsd, which cuts the singular values as NumPy does and writes them to `s`.
Request cut_at_rcond(const Request& fit, double rcond, const AnyView& s);

}  // namespace verla::detail
