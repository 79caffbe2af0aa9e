// The factors of A = U·diag(s)·Vᴴ, as stages hand them on.
#pragma once

#include "numerics/scalar.hpp"
#include "verla/view.hpp"

namespace verla::detail {

/// `right` is the transpose of Vᴴ, not V. So A = left·diag(values)·rightᵀ, and transposing A just exchanges the sides.
/// Each side is square, or has a column for each value, or both have no columns.
template <class T>
struct SingularFactors {
  MatrixView<T> left;
  VectorView<std::conditional_t<std::is_const_v<T>, const Real<T>, Real<T>>> values;
  MatrixView<T> right;

  [[nodiscard]] SingularFactors transposed() const { return {right, values, left}; }
  [[nodiscard]] SingularFactors<const T> constant() const { return {left, values, right}; }
};

}  // namespace verla::detail
