// The SVD of real bidiagonal matrices by divide and conquer. Jacobi's method solves 2^depth blocks of one order, and
// neighbours are joined level by level, as svd/merge.hpp describes.
#pragma once

#include <array>

#include "runtime/scratch.hpp"
#include "runtime/stream.hpp"
#include "svd/merge.hpp"
#include "verla/operand.hpp"

namespace verla::detail {

template <class R>
class BidiagonalSvd {
 public:
  /// Without vectors, a level keeps only the first and last row of each V.
  BidiagonalSvd(Scratch& scratch, const Tuning& tuning, Index n, Index count, bool with_vectors);

  /// Writes the values as MergeBidiagonals does, and returns the last merge, whose vectors are still to be formed.
  MergeBidiagonals<R> find_values(Stream& stream, const Bidiagonal<R>& bidiagonal, VectorView<R> scaled,
                                  VectorView<R> values, const Survey<R>* surveys) const;

  /// So many vectors can be formed at once.
  [[nodiscard]] Index most_vectors() const { return most_vectors_; }

  /// Writes those of one side from number `first` on to `x`, which may have any strides.
  void form_vectors(Stream& stream, MergeBidiagonals<R> last_merge, Side side, Index first, MatrixView<R> x) const;

 private:
  // `height` counts down to the root, which is level 0.
  [[nodiscard]] Index order_at(int height) const { return leaf_order_ << (depth_ - height); }
  [[nodiscard]] MatrixView<R> squares_at(R* memory, int height) const;
  [[nodiscard]] MatrixView<R> vectors_at(Side side, int height) const;
  [[nodiscard]] MergeBidiagonals<R> merge(Stream& stream, const Bidiagonal<R>& bidiagonal, int height) const;
  void mix(Stream& stream, MergeBidiagonals<R> merge, Side side, int height) const;

  bool with_vectors_;
  Index count_;
  int depth_ = 1;  // at least one merge, because it is a merge that sorts the values
  Index leaf_order_;
  Index most_vectors_;
  R* mixing_;
  // For each side: level 1, the even levels, and the other odd ones. A level stores only its diagonal blocks.
  std::array<std::array<R*, 3>, 2> vectors_{};
  BidiagonalMergeWork<R> work_;
};

}  // namespace verla::detail
