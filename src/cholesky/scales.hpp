// The exact scaling Ã = D·A·D, with powers of two in D, whose factor is L̃ = D·L.
//
// With the diagonal of Ã in [1, 4), a positive definite Ã has no entry above 4 and L̃ none above 2, so nothing overflows
// and what underflows is far below a rounding error of its own row. See Higham, Accuracy and Stability of Numerical
// Algorithms, chapter 10.
#pragma once

#include "hermitian/input.hpp"
#include "numerics/lanewise.hpp"
#include "runtime/jobs.hpp"
#include "runtime/task.hpp"

namespace verla::detail {

/// The power of two d that takes d·x·d into [1, 4); 1 unless x is positive and finite.
template <class R>
VERLA_INLINE R root_scale(R x) {
  return power_of_two<R>(-(scale_exponent(x) >> 1));
}

/// Multiplies by dᵢ and dⱼ in turn, since their product may overflow.
template <class R>
struct PairScaling {
  R row;
  R col;

  template <class T>
  [[nodiscard]] VERLA_INLINE T apply(T x) const {
    return (x * row) * col;
  }
};

enum class Equilibration : std::uint8_t {
  by_diagonal,
  as_a_whole,  ///< One number for all of D, from the largest entry, which leaves the order of the pivots alone.
};

/// dᵢ
template <class T>
struct RowScale {
  HermitianInput<T> input;
  const Survey<Real<T>>* surveys;
  Equilibration kind;

  VERLA_INLINE Real<T> operator()(Index b, Index i, Index /*j*/ = 0) const {
    return root_scale(kind == Equilibration::as_a_whole ? surveys[b].largest : real_part(input.view.member(b)(i, i)));
  }
};

/// The lower triangle of Ã, and zeros above it.
template <class T>
struct ScaledLowerTriangle {
  HermitianInput<T> input;
  VectorView<const Real<T>> scales;

  [[nodiscard]] VERLA_INLINE ScaledLowerTriangle member(Index b) const { return {input.member(b), scales.member(b)}; }

  VERLA_INLINE T operator()(Index i, Index j) const {
    const bool mirrored = input.triangle == Triangle::upper;
    const PairScaling<Real<T>> scaling{scales[i], scales[j]};
    if (input.triangle == Triangle::both) return i < j ? T{} : input.entry(i, j, scaling);
    const T entry = i < j ? T{} : conjugate_if(mirrored, mirrored ? input.view(j, i) : input.view(i, j));
    return scaling.apply(i == j ? make_scalar<T>(real_part(entry)) : entry);
  }
};

/// L = D⁻¹·L̃, or U = Lᴴ, with its zeros.
template <class T>
struct UnscaledFactor {
  MatrixView<const T> scaled;
  VectorView<const Real<T>> scales;
  bool upper;
  VectorView<const Index> ranks = {};  ///< If not null, the later columns of L are zero.

  [[nodiscard]] VERLA_INLINE UnscaledFactor member(Index b) const {
    return {scaled.member(b), scales.member(b), upper, ranks.member(b)};
  }

  VERLA_INLINE T operator()(Index i, Index j) const {
    if (upper) exchange(i, j);
    const bool is_zero = i < j || (ranks.data != nullptr && j >= ranks[0]);
    return conjugate_if(upper && i != j && !is_zero, (is_zero ? T{} : scaled(i, j)) * unit_factor(scales[i]));
  }
};

/// A factor as the caller holds it.
template <class T>
struct StoredFactor {
  MatrixView<const T> view;
  bool upper;

  [[nodiscard]] VERLA_INLINE StoredFactor member(Index b) const { return {view.member(b), upper}; }

  /// Entry (i, j) of the first member's L.
  VERLA_INLINE T operator()(Index i, Index j) const { return upper ? conjugate(view(j, i)) : view(i, j); }

  [[nodiscard]] Operand<T> as_lower() const { return upper ? adjoint(view) : plain(view); }
  [[nodiscard]] Operand<T> as_upper() const { return upper ? plain(view) : adjoint(view); }
};

}  // namespace verla::detail
