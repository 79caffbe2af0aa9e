// The base of a thin QR: nearly orthogonal columns that span the input. See FactorThin.
#pragma once

#include <cmath>

#include "qr/cpu/thin_rows.hpp"

namespace verla::detail::cpu {

/// Makes rows of the base, with the same bits each time. That is sooner done than storing and fetching them.
template <class T>
class ThinBase {
 public:
  ThinBase(const ThinRows<T>& thin, MatrixView<const T> losses) : thin_(thin) {
    for (Index j = 0; j < losses.cols; ++j) {
      scalings_.push_back(thin.scaling(j));
      for (Index i = 0; i < j; ++i) {
        losses_[i * most_chunk_cols + j] = losses(i, j);
        if (real_part(losses(i, j)) != 0 || imaginary_part(losses(i, j)) != 0) lost_ = greater(lost_, i + 1);
      }
    }
  }

  [[nodiscard]] bool is_the_input() const { return lost_ == 0; }

  /// The same rows of the input, scaled.
  void scale(MatrixView<const T> a, MatrixView<T> to) const { make(a, to, 0); }
  void make(MatrixView<const T> a, MatrixView<T> to) const { make(a, to, lost_); }

 private:
  void make(MatrixView<const T> a, MatrixView<T> to, Index lost) const {
    if (a.row_stride != 1) copy_matrix(a, to);
    thin_.own.sweep(
        {columns_of<const T>(a.row_stride == 1 ? a : to), columns_of(to), scalings_.data(), losses_.data(), lost});
  }

  const ThinRows<T>& thin_;
  std::vector<Scaling<Real<T>>> scalings_;
  std::array<T, most_chunk_cols * most_chunk_cols> losses_{};
  Index lost_ = 0;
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
    const auto weight = [&](Index i) { return i == j ? make_scalar<T>(1) : -losses(i, j); };
    Real<T> squares = 0;
    for_each_entry(0, j + 1, 0, j + 1,
                   [&](Index i, Index l) { squares += real_part(conjugate(weight(i)) * base(i, l) * weight(l)); });
    if (!(base.terms_of(losses, j) <= std::sqrt(max_thin_cols * squares))) return false;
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
