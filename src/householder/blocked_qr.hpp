// Blocked Householder QR of matrices whose columns are scaled to a largest entry near 1.
// A panel is factored, and its block reflector applied to the rest. See Demmel, Grigori, Hoemmen and Langou,
// Communication-optimal parallel and sequential QR and LU factorizations (2012), for TSQR.
#pragma once

#include <optional>

#include "householder/reflectors.hpp"

namespace verla::detail {

/// Factors a panel of any height with the reflectors, τ and signs that the unblocked method gives.
///
/// That method treats the rows below the top w all alike, so a unitary change of them changes only the tails of the
/// reflectors, in the same way. TSQR is such a change. So chunks of those rows are replaced by their R factors, the
/// much shorter stack is factored, and the chunks' Q factors carry its reflectors back. Nothing is reconstructed.
template <class T>
class TallPanel {
 public:
  TallPanel(Scratch& scratch, const Tuning& tuning, Index rows, Index width, Index count);

  /// As FactorPanel. `used` rows of the stacks are taken by outer levels.
  void factor(Stream& stream, MatrixView<T> a, MatrixView<T> r, VectorView<T> tau, MatrixView<T> t,
              Index used = 0) const;

 private:
  Index most_rows_;
  MatrixView<T> stacks_;
  MatrixView<T> factors_;
};

/// With k = min(m, n).
template <class T>
struct Factorization {
  MatrixView<T> a;  ///< Its first k columns become V in full, and the others those of R.
  MatrixView<T> r;  ///< k×k. Only its upper triangle is sure to be written.
  VectorView<T> tau;
  MatrixView<T> carried = {};  ///< Becomes Qᴴ times itself.
};

template <class T>
class Householder {
 public:
  /// `q_cols` is the number of columns that form_q will make, or zero.
  Householder(Scratch& scratch, const Tuning& tuning, Index rows, Index cols, Index carried_cols, Index q_cols,
              Index count);

  void factor(Stream& stream, const Factorization<T>& job) const;

  /// After `factor`, writes the leading columns of Q.
  void form_q(Stream& stream, MatrixView<const T> v, MatrixView<T> q) const;

  /// After `factor`, c = Q·c or c = Qᴴ·c. It needs `q_cols`, and c may have as many columns as can be carried.
  void apply(Stream& stream, Apply which, MatrixView<const T> v, MatrixView<T> c) const;

 private:
  [[nodiscard]] MatrixView<T> factor_of(Index first) const;
  void factor_block(Stream& stream, const ReflectorWork<T>& work, const Factorization<T>& job, Index first) const;
  [[nodiscard]] bool looks_ahead(const Tuning& tuning, MatrixView<T> a, Index first) const;
  void update(Stream& stream, const Factorization<T>& job, Index first, Index left) const;
  [[nodiscard]] BlockReflector<T> block_at(MatrixView<const T> v, Index first) const;

  Index panel_width_;
  Index reflectors_;
  ReflectorWork<T> work_;
  std::optional<ReflectorWork<T>> ahead_;  // if the next block is factored beside the update of the rest
  TallPanel<T> panel_;
  MatrixView<T> kept_factors_;  // every block's t side by side, if Q is to be formed
};

}  // namespace verla::detail
