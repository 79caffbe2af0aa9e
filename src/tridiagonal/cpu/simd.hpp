// The inner loops of the reduction, and of the tridiagonal eigenproblem.
#pragma once

#include "backends/cpu/simd/operands.hpp"
#include "tridiagonal/band_jobs.hpp"

namespace verla::detail::cpu {

/// About two sweeps for each eigenvalue, of n/2 rotations that take some 100 cycles for eight lanes, and a fixed part.
inline double ql_cycles(Index n) { return 15 * static_cast<double>((n + 2) * (n + 2)); }

/// The same step of block_sweeps sweeps.
template <class T>
struct ChaseBlock {
  static constexpr int height = band_width + block_sweeps;

  T v[block_sweeps][height];  ///< Each in full, and a row lower than the one before.

  /// Reflector j adds v[j] times Σ weights[j][k]·xₖ, where xⱼ is its own projection, and the others are the multiples
  /// of those that came before it.
  T weights[block_sweeps][block_sweeps];
};

template <class T>
struct ReductionKernels {
  /// y += a·x, where x and y have band_width columns. y is stored row after row, and so is each panel of `row_part`
  /// columns of x, one panel after the other.
  void (*add_row_product)(const Operand<T>& a, const T* x, T* y);
  Index row_part;

  /// w = τ·B·v. Here and below, a square has band_width columns with no gap between them, and the square
  /// after it in memory is likely to be wanted next.
  void (*multiply_square)(const T* square, const T* v, T tau, T* w);

  /// c = Q·c or c = Qᴴ·c for the ChaseReflectors of one step of `count` sweeps. Each row of c fills a cache line, and
  /// the rows just before and after those that change are read too.
  void (*reflect_band_rows)(const T* stored, Index count, bool adjoint, T* c, Index cols);

  /// B = Hᴴ·(B − w·last_vᴴ) with H = I − τ·v·vᴴ.
  void (*turn_bulge)(T* square, const T* w, const T* last_v, const T* v, T tau);

  /// D = Hᴴ·D·H on both triangles of a Hermitian square.
  void (*turn_diagonal)(T* square, const T* v, T tau);

  /// a = Hᴴ·a·H in each lane, on the lower triangle of a Hermitian a of order ≤ max_bundled_order. v₀ is stored.
  void (*reflect_hermitian_bundles)(const Bundle<T>* v, const Bundle<T>& tau, const Columns<Bundle<T>>& a);

  /// Applies the reflectors of a block, the first one first if `adjoint`, to rows of `block_cols` entries with no gap.
  void (*apply_chase_block)(const ChaseBlock<T>& block, bool adjoint, T* rows);
  Index block_cols;
};

template <class R>
struct TridiagonalKernels {
  SecularSum<R> (*secular_sum)(const R* poles, const R* weights, Index count, SecularRoot<R> root);

  /// Of the `count` weights for which the roots are exact, those from `first` to end − 1 go to the start of `weights`.
  void (*exact_weights)(const R* poles, const SecularRoot<R>* roots, Index count, Index first, Index end, R* weights);

  /// The unit vector along couplings[i] / (poles[i] − root).
  void (*secular_vector)(const R* poles, const R* couplings, Index count, SecularRoot<R> root, R* vector);

  /// As count_eigenvalues, at each of `count` points x. `slopes` gets Σ 1/(x − λ) over the eigenvalues, or NaN.
  void (*sturm_counts)(const R* d, const R* e, Index n, const R* points, Index count, Index* counts, R* slopes);

  /// The QL iteration in each lane, on a tridiagonal matrix with as many rows as `basis` has columns. It leaves the
  /// eigenvalues in d, in no order, and turns the basis with them. A lane of the result is zero if it converged.
  Bundle<R> (*diagonalize_bundles)(Bundle<R>* d, Bundle<R>* e, const Columns<Bundle<R>>& basis);
};

}  // namespace verla::detail::cpu
