// QR straight from the definition in double precision, and measures of an answer.
// Every function takes single matrices.
#pragma once

#include "verify/specimens/dense.hpp"

namespace verla::specimens {

/// Factors and least-squares solutions pass if their errors are below this many error units.
inline constexpr double qr_limit = 30;

Dense conjugate_transpose(const Dense& a);
Dense times(const Dense& a, const Dense& b);

/// The first rows and columns of `a`, with zeros beyond its own.
Dense leading_block(const Dense& a, Index rows, Index cols);

Dense upper_part(const Dense& a);
Dense leading_identity(Index rows, Index cols);
bool all_finite(const Dense& a);

/// ‖a − b‖₁, which is infinite if the shapes differ or an entry is not finite.
double distance(const Dense& a, const Dense& b);

/// LAPACK's packed form.
struct PackedQr {
  Dense a;
  Dense tau;
};

/// Unblocked and unscaled, as LAPACK's geqr2, for entries of ordinary size.
PackedQr householder_qr(Dense a);

/// Q·c or Qᴴ·c, a reflector at a time. It reads only the tails.
Dense times_reflectors(const PackedQr& packed, Dense c, bool adjoint = false);

// The errors are in error units, and infinite if an output is not finite or an R is not exactly upper triangular.

/// The larger of ‖A − Q·R‖₁/‖A‖₁ and ‖Qᴴ·Q − I‖₁.
double qr_error(const Dense& a, const Dense& q, const Dense& r, Dtype dtype);

/// ‖Aᴴ·A − Rᴴ·R‖₁/(‖Aᴴ‖₁·‖A‖₁), for an R that comes without its Q.
double gram_error(const Dense& a, const Dense& r, Dtype dtype);

/// The largest share by which what remains of a later column exceeds a diagonal entry, beyond subnormal spacing.
double pivoting_error(const Dense& r, Index rows, Dtype dtype);

/// With r = b − A·x, the largest |aⱼᴴ·r|/‖aⱼ‖ and error in ‖r‖, relative to ‖b‖ + Σ ‖aⱼ‖·|xⱼ|.
double least_squares_error(const Dense& a, const Dense& b, const Dense& x, const Dense& residual_norms, Dtype dtype);

}  // namespace verla::specimens
