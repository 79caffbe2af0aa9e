// The routines of the generalized Hermitian eigenproblem. verla/generalized.hpp says what they do.
#pragma once

#include "routine/request.hpp"

namespace verla::detail {

/// `w` has the eigenvalues from number `first` on, and `v` has a column for each of them, or none. A `b` whose batch
/// stride is zero is factored once.
extern const Routine hegvd_routine;
extern const Routine hegvd_factored_routine;   ///< It is given B's factor too.
extern const Routine hegvd_truncated_routine;  ///< It drops B's near-null space, and gives the ranks.

}  // namespace verla::detail
