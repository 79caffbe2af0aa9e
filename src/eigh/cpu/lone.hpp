// The later steps for a small matrix that is alone in its Bundle, in lane 0.
//
// Each column of the basis is formed on its own, and each row is rotated on its own. So they are spread over the idle
// lanes, and go through the kernels of a batch, which gives them the bits that they would have in one.
#pragma once

#include <array>

#include "backends/cpu/processor.hpp"
#include "backends/cpu/tiles.hpp"
#include "blas/cpu/simd.hpp"
#include "check/cpu/simd.hpp"
#include "eigh/tuning.hpp"
#include "numerics/verdict.hpp"

namespace verla::detail::cpu {

/// A smaller matrix gains less than the spreading costs.
inline constexpr Index least_spread_order = 6;

template <class T>
struct LoneEigensystem {
  using R = Real<T>;

  MatrixView<const Bundle<T>> scaled;   ///< Its lower triangle.
  MatrixView<const Bundle<T>> reduced;  ///< Reflector j is under the diagonal of column j.
  VectorView<const Bundle<T>> tau;
  Bundle<R>* d;
  Bundle<R>* e;
  MatrixView<Bundle<T>> basis;
};

template <class R>
struct LoneOutcome {
  Bundle<R> unconverged;
  Measurement<R> measured;  ///< With the check.
};

/// Replaces d by the eigenvalues, and writes the basis.
template <class T>
LoneOutcome<Real<T>> finish_lone(const Processor& cpu, const LoneEigensystem<T>& system, bool check);

template <class T>
using LoneSquare = std::array<T, Index{max_fused_order} * max_fused_order>;

/// A − V·Λ·Vᴴ, which replaces A, and I − Vᴴ·V, for packed matrices.
template <class T>
Measurement<Real<T>> measure_lone(const BlasKernels<T>& blas, const RunKernels<T>& runs, MatrixView<T> a,
                                  MatrixView<const T> v, VectorView<const Real<T>> values) {
  const Index n = a.rows;
  const auto squares = [&](MatrixView<T> x) { return runs.squares(x.data, n * n, Scaling<Real<T>>(1), nullptr, 0); };
  LoneSquare<T> entries[2];
  const MatrixView<T> adjoint = column_major(entries[0].data(), n, n);
  const MatrixView<T> lost = column_major(entries[1].data(), n, n);
  for_each_entry(0, n, 0, n, [&](Index i, Index j) {
    adjoint(i, j) = conjugate(v(j, i));
    lost(i, j) = make_scalar<T>(i == j ? 1 : 0);
  });
  blas.combine_columns(columns_of<const T>(adjoint), columns_of(v), columns_of(lost), Update::subtract);
  const Real<T> matrix = squares(a);
  for_each_entry(0, n, 0, n, [&](Index i, Index j) { adjoint(i, j) = adjoint(i, j) * values[i]; });
  blas.combine_columns(columns_of(v), columns_of<const T>(adjoint), columns_of(a), Update::subtract);
  return {matrix, squares(a), squares(lost), static_cast<Real<T>>(n), 1, 0};
}

}  // namespace verla::detail::cpu
