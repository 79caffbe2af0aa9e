// The base of a thin QR: nearly orthogonal columns that span the input. See FactorThin.
#pragma once

#include <cmath>

#include "qr/cpu/thin_rows.hpp"

namespace verla::detail::cpu {

template <class T>
SmallTriangle<T> triangle_of(MatrixView<const T> a) {
  SmallTriangle<T> triangle{};
  for (Index j = 0; j < a.cols; ++j) {
    for (Index i = 0; i <= j; ++i) triangle.entries[i][j] = a(i, j);
  }
  return triangle;
}

/// What the kernels need to make rows of the base. That is sooner done than storing and fetching them.
template <class T>
class ThinBase {
 public:
  ThinBase(const ThinRows<T>& thin, MatrixView<const T> losses) : losses_(triangle_of(losses)) {
    for (Index j = 0; j < losses.cols; ++j) {
      scalings_.push_back(thin.scaling(j));
      is_scaled_ = is_scaled_ || scalings_[j].unit() != 1;
      for (Index i = 0; i < j; ++i) {
        if (real_part(losses(i, j)) != 0 || imaginary_part(losses(i, j)) != 0) lost_ = greater(lost_, i + 1);
      }
    }
    scalings_.push_back(thin.whole_scaling());
  }

  /// Rows that do not lie together are copied, so a chunk of those must fit the spare room.
  static Index chunk_of(MatrixView<const T> a) {
    return a.row_stride == 1 ? stretch_rows<T> / 2 : ThinChunk<T>::most_rows(a.cols);
  }

  [[nodiscard]] BaseRows<T> rows(MatrixView<const T> a) const {
    return {columns_of(a), is_scaled_ ? scalings_.data() : nullptr, &losses_, lost_};
  }
  [[nodiscard]] BaseRows<T> rows(MatrixView<const T> a, ThinChunk<T>& spare) const {
    if (a.row_stride == 1) return rows(a);
    copy_matrix(a, spare.view(a.rows, a.cols));
    return rows(spare.view(a.rows, a.cols));
  }

 private:
  std::vector<Scaling<Real<T>>> scalings_;
  SmallTriangle<T> losses_;
  Index lost_ = 0;
  bool is_scaled_ = false;
};

/// The products of the base's columns from `first` to `end` with all from there on.
template <class T>
struct BaseProducts {
  using R = Real<T>;

  Index first;
  Index end;
  std::vector<T> entries;

  T operator()(Index i, Index j) const {
    return conjugate_if(i > j, entries[lesser(i, j) - first + (greater(i, j) - first) * (end - first)]);
  }
  [[nodiscard]] R squares(Index j) const { return real_part((*this)(j, j)); }

  /// The squares of the input's column j.
  [[nodiscard]] R given_squares(MatrixView<const T> losses, Index j) const {
    const auto weight = [&](Index i) { return i == j ? make_scalar<T>(1) : -losses(i, j); };
    R sum = 0;
    for_each_entry(0, j + 1, 0, j + 1,
                   [&](Index i, Index l) { sum += real_part(conjugate(weight(i)) * (*this)(i, l) * weight(l)); });
    return sum;
  }

  /// The sum of the lengths of the terms in column j of the base times `weights`.
  [[nodiscard]] R terms_of(MatrixView<const T> weights, Index j) const {
    R terms = 0;
    for (Index i = first; i <= j; ++i) terms += std::sqrt(squared_modulus(weights(i, j)) * squares(i));
    return terms;
  }
};

/// Whether making the base has cost each given column only a few rounding errors of its own size.
template <class T>
bool is_faithful(const BaseProducts<T>& base, MatrixView<T> losses) {
  for (Index j = 0; j < losses.cols; ++j) {
    if (!(base.terms_of(losses, j) <= std::sqrt(max_thin_cols * base.given_squares(losses, j)))) return false;
  }
  return true;
}

/// Changes the losses for those of a more nearly orthogonal base. It is Cholesky's method with a shift that keeps the
/// pivots above their rounding errors, so the condition falls by up to about √ε (Fukaya et al., Shifted Cholesky QR).
template <class T>
void orthogonalize(const BaseProducts<T>& base, MatrixView<T> losses) {
  using R = Real<T>;
  constexpr R shift = 16 * epsilon<R>;
  const Index n = losses.cols;
  std::array<R, max_thin_cols> pivots;
  std::array<T, max_thin_cols * max_thin_cols> entries;
  const MatrixView<T> further = column_major(entries.data(), n, n);
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i <= j; ++i) {
      T product = base(i, j);
      for (Index p = 0; p < i; ++p) product -= conjugate(further(p, i)) * further(p, j) * pivots[p];
      if (i < j) further(i, j) = -product * (1 / pivots[i]);
      pivots[j] = std::abs(real_part(product)) + shift * greater(base.squares(j), smallest_safe_square<R>);
    }
    for (Index i = 0; i < j; ++i) {  // I − losses becomes (I − further)·(I − losses)
      losses(i, j) += further(i, j);
      for (Index p = i + 1; p < j; ++p) losses(i, j) -= further(i, p) * losses(p, j);
    }
  }
}

}  // namespace verla::detail::cpu
