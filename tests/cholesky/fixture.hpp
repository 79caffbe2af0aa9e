// Calls the routines of the Cholesky family between canaries, and measures their answers by the tests' own arithmetic.
#pragma once

#include "contract/fixture.hpp"
#include "verify/specimens/cholesky.hpp"

namespace verla::testing {

/// Well-conditioned, and rounded.
Dense definite_matrices(Generator& generator, Dtype dtype, Index n, Index count = 1);

/// G·Gᴴ for small whole numbers in a G of this many columns, whose leading block is far from singular.
Dense exact_semidefinite(Generator& generator, Index n, Index rank);

/// L with a dominant diagonal, and rounded.
Dense lower_factors(Generator& generator, Dtype dtype, Index n, Index count = 1);

/// The adjoint of each member.
inline Dense adjoints(const Dense& a) { return in_form(a, Form::adjoint); }

// These are for one matrix, and in error units.

/// The largest |b − L·Lᴴ·x| of a column, beside the largest entry of |L|·|Lᴴ|·|x|.
double solution_error(const Dense& l, const Dense& b, const Dense& x, Dtype dtype);

/// ‖Pᵀ·A·P − L·Lᴴ‖₁/‖A‖₁. It is infinite unless P is a permutation, and L is a trapezoid of `rank` columns whose
/// diagonal is positive and does not grow.
double pivoted_error(const Dense& a, const Dense& l, const Dense& pivots, Index rank, Dtype dtype);

class CholeskyFixture : public Contract {
 protected:
  /// Whether each member has the status `ok`, and a factor within the limit.
  [[nodiscard]] Verdict factors(const Dense& a, const Results& results) const;

  /// The largest residual of the check, as a multiple of √n·ε.
  [[nodiscard]] double largest_figure(const Results& results, Index n) const;

  const double subnormal = type.tiny * type.epsilon;  ///< The least.
};

}  // namespace verla::testing
