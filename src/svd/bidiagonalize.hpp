// Householder reduction of square matrices to real bidiagonal form: A = L·B·Rᵀ, with unitary L and R.
//
// The first stage clears a panel of columns by QR, and then a panel of rows by QR of its transpose, so that all its
// work is matrix products. That leaves a band, whose bulges the second stage chases.
#pragma once

#include "householder/blocked_qr.hpp"
#include "householder/packed_reflectors.hpp"
#include "svd/bidiagonal.hpp"

namespace verla::detail {

template <class T>
struct BidiagonalForm {
  /// L or R: the reflectors of the panels, which act on the last rows, and then those of the chase.
  struct Basis {
    MatrixView<T> packed;
    VectorView<T> tau;
    ChaseReflectors<T> chase;
  };

  MatrixView<T> matrix;  ///< A going in, with no entry far above 1; the reflectors of the panels coming out.
  Bidiagonal<Real<T>> bidiagonal;
  Basis left;
  Basis right;

  BidiagonalForm(Scratch& scratch, Index n, Index count);
};

template <class T>
class Bidiagonalizer {
 public:
  Bidiagonalizer(Scratch& scratch, const Tuning& tuning, const BidiagonalForm<T>& form);

  void run(Stream& stream, const StageNames& stage) const;

 private:
  void clear_columns(Stream& stream, Index first) const;
  void clear_rows(Stream& stream, Index first) const;

  BidiagonalForm<T> form_;
  UpperBand<T> band_;
  VectorView<std::uint32_t> progress_;
  MatrixView<T> left_triangles_;
  MatrixView<T> right_triangles_;
  MatrixView<T> row_panel_;
  TallPanel<T> panel_;
  ReflectorWork<T> work_;
};

/// Multiplies matrices of at most `cols` columns by the L or R of a BidiagonalForm.
template <class T>
class BidiagonalBases {
 public:
  using Basis = typename BidiagonalForm<T>::Basis;

  BidiagonalBases(Scratch& scratch, const Tuning& tuning, Index n, Index cols, Index count);

  void apply(Stream& stream, const Basis& basis, Apply which, MatrixView<T> c, const StageNames& stage = {}) const;

 private:
  void apply_chase(Stream& stream, const Basis& basis, Apply which, MatrixView<T> c) const;

  bool blocked_chase_;
  PackedReflectors<T> panels_;
  VectorView<double> chase_work_;
};

}  // namespace verla::detail
