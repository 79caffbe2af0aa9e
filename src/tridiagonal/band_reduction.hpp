// Blocked Householder reduction of Hermitian matrices to band form, in which all the work is matrix products.
// Each panel's Q = I − V·t·Vᴴ is applied from both sides, as A −= V·Wᴴ + W·Vᴴ. See Bischof, Lang and Sun, A framework
// for symmetric band reduction (2000).
#pragma once

#include "householder/blocked_qr.hpp"
#include "tridiagonal/band_jobs.hpp"

namespace verla::detail {

template <class T>
class BandReduction {
 public:
  BandReduction(Scratch& scratch, const Tuning& tuning, Index n, Index count);

  /// `padded` is the loaded matrix with at least band_width more rows, and columns on multiples of 16 bytes.
  /// From row band_width on it receives the reflectors.
  void run(Stream& stream, MatrixView<T> padded, VectorView<T> tau) const;

  Band<T> band;

 private:
  void update_panel(Stream& stream, MatrixView<T> a, Index first, Index pending) const;
  void factor_panel(Stream& stream, MatrixView<T> padded, VectorView<T> tau, Index first) const;
  /// Takes and returns how many columns of left and right are in use. If all are, it applies them first.
  Index reduce_panel(Stream& stream, MatrixView<T> padded, VectorView<T> tau, Index first, Index owed) const;

  // The true matrix is the stored one less left·rightᴴ, where left = [V₁ W₁ V₂ W₂ …] and right = [W₁ V₁ W₂ V₂ …].
  MatrixView<T> left_;
  MatrixView<T> right_;
  MatrixView<T> triangles_;
  MatrixView<T> t_;
  MatrixView<T> x_;
  MatrixView<T> parts_;
  MatrixView<T> overlaps_;
  TallPanel<T> panel_;
  InnerProducts<T> inner_;
};

}  // namespace verla::detail
