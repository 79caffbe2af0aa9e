// Cholesky's method in place, as LAPACK leaves it.
#pragma once

#include "call.hpp"

namespace verla::lapack {

/// Returns the order of the leading block that now holds its factor, or −1 if the call has failed.
Wide factor_definite(const Call& call, const verla_view& a, bool upper);

}  // namespace verla::lapack
