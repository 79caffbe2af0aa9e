// Triangular systems with many right-hand sides.
// By halves: x₁ = a₁₁⁻¹·b₁, and x₂ = a₂₂⁻¹·(b₂ − a₂₁·x₁). See Higham, Accuracy and Stability of Numerical Algorithms.
#pragma once

#include "blas/jobs.hpp"
#include "runtime/stream.hpp"
#include "verla/operand.hpp"

namespace verla::detail {

/// Replaces each member of b with the x of a·x = b, by substitution. Any strides; no scratch; b may be empty.
///
/// `triangle` is lower or upper, and describes a.view as given: the adjoint of an upper triangle is lower. The other
/// triangle is never read, nor is a unit diagonal. A zero on the diagonal gives Inf or NaN.
template <class T>
void solve_triangular(Stream& stream, Triangle triangle, Operand<T> a, bool unit_diagonal, MatrixView<T> b);

}  // namespace verla::detail
