// The caller's Hermitian matrices, and the one definition of which entries are read and what they mean.
#pragma once

#include "numerics/scaling.hpp"
#include "numerics/verdict.hpp"
#include "verla/operand.hpp"
#include "verla/view.hpp"

namespace verla::detail {

template <class T>
struct HermitianInput {
  using R = Real<T>;

  MatrixView<const T> view;
  Triangle triangle;

  [[nodiscard]] VERLA_INLINE HermitianInput members(Index first, Index count) const {
    return {view.members(first, count), triangle};
  }
  [[nodiscard]] VERLA_INLINE HermitianInput member(Index b) const { return members(b, 1); }

  /// Adds entry (i, j) of the first member to `survey`, if it is one that is read.
  VERLA_INLINE void inspect(Index i, Index j, Survey<R>& survey) const {
    if (triangle != Triangle::both && !is_named(i, j)) return;
    const T x = view(i, j);
    const bool whole = i != j || triangle == Triangle::both;
    survey.largest = greater_magnitude(survey.largest, magnitude(whole ? x : make_scalar<T>(real_part(x))));
    if (triangle == Triangle::both) survey.asymmetry = greater_magnitude(survey.asymmetry, asymmetry(i, j));
  }

  [[nodiscard]] VERLA_INLINE R asymmetry(Index i, Index j) const {
    return magnitude(view(i, j) - conjugate(view(j, i)));
  }

  /// The larger magnitude of what is read of entry (i, j) and its mirror image.
  [[nodiscard]] VERLA_INLINE R size(Index i, Index j) const {
    if (i == j) return magnitude(real_part(view(i, i)));
    if (triangle == Triangle::both) return greater_magnitude(magnitude(view(i, j)), magnitude(view(j, i)));
    return magnitude(is_named(i, j) ? view(i, j) : view(j, i));
  }

  /// Entry (i, j) of the scaled, exactly Hermitian matrix that is solved for the first member.
  template <class Scale>
  [[nodiscard]] VERLA_INLINE T entry(Index i, Index j, const Scale& scaling) const {
    if (i == j) return make_scalar<T>(scaling.apply(real_part(view(i, i))));
    return off_diagonal(i, j, is_named(i, j), scaling);
  }

  /// The same for i ≠ j, given is_named(i, j), which is the same for a whole run of a column.
  template <class Scale>
  [[nodiscard]] VERLA_INLINE T off_diagonal(Index i, Index j, bool named, const Scale& scaling) const {
    if (triangle == Triangle::both) return (scaling.apply(view(i, j)) + conjugate(scaling.apply(view(j, i)))) * R{0.5};
    return scaling.apply(named ? view(i, j) : conjugate(view(j, i)));
  }

  [[nodiscard]] VERLA_INLINE bool is_named(Index i, Index j) const {
    return triangle == Triangle::lower ? i >= j : i <= j;
  }
};

}  // namespace verla::detail
