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

template <class R>
struct ScaledLine {
  R scale;
  int index;
};

/// The lower triangle of Ã, and zeros above it.
template <class T>
struct ScaledLowerTriangle {
  using Line = ScaledLine<Real<T>>;

  HermitianInput<T> input;
  VectorView<const Real<T>> scales;

  [[nodiscard]] Transcribe<T, ScaledLowerTriangle> into(MatrixView<T> to, bool lower_only) const {
    return {input.triangle == Triangle::upper ? input.view.transposed() : input.view, {0}, to, *this, lower_only};
  }

  [[nodiscard]] VERLA_INLINE ScaledLowerTriangle member(Index b) const { return {input.member(b), scales.member(b)}; }
  [[nodiscard]] VERLA_INLINE Line row(Index i) const { return {scales[i], static_cast<int>(i)}; }
  [[nodiscard]] VERLA_INLINE Line col(Index j) const { return row(j); }

  VERLA_INLINE T operator()(T entry, Line i, Line j) const {
    const PairScaling<Real<T>> scaling{i.scale, j.scale};
    if (is_complex<T> && i.index == j.index) return make_scalar<T>(scaling.apply(real_part(entry)));
    if (input.triangle != Triangle::both || i.index <= j.index)
      return scaling.apply(conjugate_if(input.triangle == Triangle::upper, entry));
    return (scaling.apply(entry) + conjugate(scaling.apply(input.view(j.index, i.index)))) * Real<T>{0.5};
  }
};

/// L = D⁻¹·L̃, or U = Lᴴ, with its zeros.
template <class T>
struct UnscaledFactor {
  using Line = ScaledLine<Real<T>>;

  VectorView<const Real<T>> scales;
  bool upper;
  VectorView<const Index> ranks = {};  ///< If not null, the later columns of L are zero.

  [[nodiscard]] VERLA_INLINE Transcribe<T, UnscaledFactor> between(MatrixView<const T> scaled,
                                                                   MatrixView<T> factor) const {
    return {scaled, {0}, upper ? factor.transposed() : factor, *this};
  }

  [[nodiscard]] VERLA_INLINE UnscaledFactor member(Index b) const { return {scales.member(b), upper, ranks.member(b)}; }
  [[nodiscard]] VERLA_INLINE Line row(Index i) const { return {unit_factor(scales[i]), static_cast<int>(i)}; }
  [[nodiscard]] VERLA_INLINE Line col(Index j) const {
    return {ranks.data == nullptr || j < ranks[0] ? Real<T>{1} : Real<T>{0}, static_cast<int>(j)};
  }

  VERLA_INLINE T operator()(T entry, Line i, Line j) const {
    return j.scale == 0 ? T{} : conjugate_if(upper && i.index > j.index, entry * i.scale);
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
