// Q = H₁⋯Hₖ with Hⱼ = I − τⱼ·vⱼ·vⱼᴴ, as LAPACK defines it, for any τ and v and with NaN staying where it falls.
//
// Verla's routines are faster, but their check demands finite input and a unitary Q.
#pragma once

#include "views.hpp"

namespace verla::lapack {

/// Multiplies `c` by Q or Qᴴ, from the left or the right.
void apply_by_definition(bool left, bool adjoint, const verla_view& packed, const verla_view& tau, const verla_view& c);

/// Overwrites the reflectors with the first columns of Q.
void form_by_definition(const verla_view& packed, const verla_view& tau);

}  // namespace verla::lapack
