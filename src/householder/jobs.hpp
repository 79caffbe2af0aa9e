// The jobs on reflectors that each back end implements in its own way.
//
// Reflectors follow LAPACK: Q = H₀·H₁⋯, Hⱼ = I − τⱼ·vⱼ·vⱼᴴ, from make_reflector. Every column has been scaled to a
// largest entry near 1. Given NaN or junk in place of numbers, a job still ends and stays in bounds.
#pragma once

#include "householder/tuning.hpp"
#include "runtime/jobs.hpp"

namespace verla::detail {

/// The upper triangular t, zeros included, with H₀·H₁⋯ = I − V·t·Vᴴ, from gram = Vᴴ·V and the reflectors' τ:
/// t(i, i) = τᵢ and t(i, j) = −τⱼ·Σ t(i, k)·gram(k, j) over i ≤ k < j. The order is at most max_reflector_block.
template <class T>
struct FormTriangularFactor {
  MatrixView<const T> gram;
  VectorView<const T> tau;
  MatrixView<T> t;
};

/// Factors an m×w panel, of any strides, with w ≤ m, w ≤ max_qr_panel_width, and columns no longer than the back end's
/// own qr_column_bytes. `a` becomes V in full, with its zeros and ones. `r` and `t` are w×w and upper triangular,
/// zeros included, with H₀·H₁⋯ = I − V·t·Vᴴ.
template <class T>
struct FactorPanel {
  MatrixView<T> a;
  MatrixView<T> r;
  VectorView<T> tau;
  MatrixView<T> t;
};

/// A panel of w columns that is too tall for FactorPanel: its top w rows, and below them chunks of `chunk_rows`.
/// The last chunk may be shorter, even than w; it acts as if it were padded with zeros.
/// `stack` and `factors` have w rows for the top and w for each chunk; the top rows of `factors` are not used.
template <class T>
struct ChunkedPanel {
  MatrixView<T> a;
  Index chunk_rows;
  MatrixView<T> stack;
  MatrixView<T> factors;

  /// The top counts as part 0, and the chunks follow.
  [[nodiscard]] VERLA_INLINE Index parts() const { return stack.rows / a.cols; }
  [[nodiscard]] VERLA_INLINE MatrixView<T> rows_of(Index b, Index part) const {
    const Index first = part == 0 ? 0 : a.cols + (part - 1) * chunk_rows;
    return a.member(b).block(first, 0, part == 0 ? a.cols : lesser(chunk_rows, a.rows - first), a.cols);
  }
  [[nodiscard]] VERLA_INLINE MatrixView<T> square_of(const MatrixView<T>& squares, Index b, Index part) const {
    return squares.member(b).block(part * a.cols, 0, a.cols, a.cols);
  }
};

/// Copies the top into the stack, and factors each chunk as FactorPanel does: R into the stack and t into `factors`.
template <class T>
struct FactorChunks : ChunkedPanel<T> {};

/// Copies the top back from the stack, and replaces each chunk's V by (I − V·t·Vᴴ)·[B; 0], where B is its square of
/// the stack and is upper triangular.
template <class T>
struct ExpandChunks : ChunkedPanel<T> {};

}  // namespace verla::detail
