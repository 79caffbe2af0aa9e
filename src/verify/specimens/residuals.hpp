// A measure of an answer that shares nothing with the check: whole residuals, in a wider type, in the 1-norm, as in
// LAPACK's test suite.
#pragma once

#include <vector>

#include "verify/specimens/dense.hpp"

namespace verla::specimens {

/// An eigensystem passes if its errors are below this many times n·ε.
inline constexpr double eigh_limit = 50;

/// n·ε. n stops counting at 1000: left to grow, it would let anything pass in single precision.
double error_unit(Index n, Dtype dtype);

/// ‖a‖₁ of member b.
long double one_norm(const Dense& a, Index b = 0);

/// ‖xᴴ·y − z‖₁ for single matrices whose entries are finite.
long double product_gap(const Dense& x, const Dense& y, const Dense& z, Dtype dtype);

/// For each member, the larger of ‖A·V − V·Λ‖₁/‖A‖₁ and ‖Vᴴ·V − I‖₁, in error units. It is infinite if a factor is
/// not finite or the eigenvalues do not ascend.
std::vector<double> eigh_errors(const Dense& a, const Dense& values, const Dense& vectors, Dtype dtype);

/// For each member, the largest difference between two spectra of `a`, relative to ‖A‖₁, in error units.
std::vector<double> spectrum_errors(const Dense& a, const Dense& values, const Dense& expected, Dtype dtype);

}  // namespace verla::specimens
