// The unchecked stages of Gaussian elimination, for any routine to compose.
//
// A panel of columns is factored; its exchanges are made in the other columns; U₁₂ = L₁₁⁻¹·A₁₂; and A₂₂ loses L₂₁·U₁₂.
// The next panel is updated and factored while the rest is updated. Within a panel the same is done a leaf at a time.
// See Golub and Van Loan, Matrix Computations, section 3.4.
#pragma once

#include "lu/system.hpp"
#include "runtime/stream.hpp"

namespace verla::detail {

/// The words of mail that factor_lu needs for each member. They must be zero.
Index lu_mail_size(const Tuning& tuning, Index rows);

/// Replaces each member with its packed L and U. It lies by rows, so that an exchange moves neighbours in memory.
template <class T>
void factor_lu(Stream& stream, const Tuning& tuning, MatrixView<T> a, VectorView<Index> pivots,
               VectorView<std::uint64_t> mail);

/// Replaces y with the solution. If `staircase`, its last n columns are those of a diagonal matrix, which saves a third
/// of the work.
template <class T>
void solve_pair(Stream& stream, const TriangularPair<T>& pair, MatrixView<T> y, bool staircase = false);

}  // namespace verla::detail
