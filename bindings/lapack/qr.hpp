// The work of the QR routines. Each answers all that LAPACK answers, which is more than Verla's own routines accept.
#pragma once

#include "call.hpp"

namespace verla::lapack {

/// What NaN or Inf cannot reach is right: the columns before it, and their rows of R.
void factor(const Call& call, const verla_view& a, const verla_view& tau);

void form(const Call& call, const verla_view& packed, const verla_view& tau);

void apply(const Call& call, bool left, bool adjoint, const verla_view& packed, const verla_view& tau,
           const verla_view& c);

}  // namespace verla::lapack
