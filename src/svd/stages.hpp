// The stages of the SVD of matrices that are at least as tall as wide, unchecked: A = Q·S with S square, S = L·B·Rᵀ
// with B real and bidiagonal, and B = X·diag(s)·Yᵀ. Jacobi's method takes a small S whole. See Golub and Van Loan,
// Matrix Computations, section 8.6.
#pragma once

#include <optional>

#include "check/column_scales.hpp"
#include "svd/bidiagonalize.hpp"
#include "svd/divide_and_conquer.hpp"
#include "svd/factors.hpp"

namespace verla::detail {

/// What decides the scratch.
struct SvdSizes {
  Index rows;
  Index cols;
  Index count;
  Index vectors;  ///< Of the left side.
};

/// They run in the order of their declaration.
template <class T>
class SvdStages {
 public:
  using R = Real<T>;

  /// `other_cols` is the most columns, other than singular vectors, that apply_left and apply_right will be given.
  SvdStages(Scratch& scratch, const Tuning& tuning, const SvdSizes& sizes, Index other_cols);

  /// Whether there is a B. If not, the vectors are always needed.
  static bool has_bidiagonal(const Tuning& tuning, Index cols);

  void reduce_to_square(Stream& stream, MatrixView<const T> a, const StageNames& stage) const;
  void solve_square(Stream& stream, const SingularFactors<T>& factors, const StageNames& stage) const;

  /// From the left vectors of S to those of A.
  void restore_rows(Stream& stream, MatrixView<T> left, const StageNames& stage) const;

  /// Multiply by Q·diag(L, I) and by R, or by their adjoints.
  void apply_left(Stream& stream, Apply which, MatrixView<T> c) const;
  void apply_right(Stream& stream, Apply which, MatrixView<T> c) const;

  /// These two are in the scale that takes the largest entry of A near 1.
  [[nodiscard]] const Bidiagonal<R>& bidiagonal() const { return form_.bidiagonal; }
  [[nodiscard]] VectorView<R> scaled_values() const { return scaled_values_; }

  ColumnScales<T> scales;

 private:
  /// The vectors of B are real, so a complex solve holds them apart.
  struct DividingWork {
    BidiagonalSvd<R> divide;
    MatrixView<R> real_vectors;

    DividingWork(Scratch& scratch, const Tuning& tuning, Index n, Index count, bool with_vectors);
  };

  void scale_whole(Stream& stream, MatrixView<const T> from) const;
  void form_vectors(Stream& stream, const MergeBidiagonals<R>& last, Side side, MatrixView<T> x) const;

  bool has_bidiagonal_;
  BidiagonalForm<T> form_;
  VectorView<R> scaled_values_;
  MatrixView<T> tall_;  // empty for a square A
  VectorView<T> tall_tau_;
  std::optional<Householder<T>> householder_;
  std::optional<Bidiagonalizer<T>> bidiagonalizer_;  // these three share their memory
  std::optional<DividingWork> dividing_;
  std::optional<BidiagonalBases<T>> bases_;
};

}  // namespace verla::detail
