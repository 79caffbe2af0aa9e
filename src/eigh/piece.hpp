// The whole eigensystem of one piece of a batch, for the routines that go on from it.
#pragma once

#include "hermitian/input.hpp"
#include "routine/pieces.hpp"

namespace verla::detail {

template <class T>
class EigenPiece {
 public:
  /// For `count` matrices of order n > 0. The size of the whole `batch` chooses the route, so all pieces take one.
  EigenPiece(Scratch& scratch, const Tuning& tuning, Index n, Index count, Index batch);

  /// Writes the piece's reports too. `vectors` may be the input itself.
  void run(const Piece& piece, const HermitianInput<T>& input, VectorView<Real<T>> values, MatrixView<T> vectors) const;

 private:
  const Tuning& tuning_;
  bool fused_;
  std::byte* memory_ = nullptr;
};

}  // namespace verla::detail
