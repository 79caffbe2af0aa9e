// Multiplies by a product of Householder reflectors, a block at a time, in compact WY form.
#pragma once

#include "backend/scratch.hpp"
#include "backend/stream.hpp"

namespace verla::detail {

/// Q = H₀·H₁⋯ with Hⱼ = I − τⱼ·vⱼ·vⱼᴴ. Column j of `vectors` is vⱼ in full: zeros, a 1 in row j, and the tail.
template <class T>
struct Reflectors {
  MatrixView<const T> vectors;
  VectorView<const T> tau;
};

template <class T>
struct ReflectorWork {
  MatrixView<T> gram;
  MatrixView<T> factor;
  MatrixView<T> projection;
  MatrixView<T> coefficients;

  /// For applying `reflectors` reflectors to `cols` columns.
  ReflectorWork(Scratch& scratch, const Tuning& tuning, Index reflectors, Index cols, Index count) {
    // A block of more than a quarter of the reflectors would spend more on its triangular factor than it saves.
    const Index block = lesser(tuning.reflector_block, divide_up(reflectors, 4));
    gram = scratch.matrices<T>(block, block, count);
    factor = scratch.matrices<T>(block, block, count);
    projection = scratch.matrices<T>(block, cols, count);
    coefficients = scratch.matrices<T>(block, cols, count);
  }
};

enum class Apply : std::uint8_t { q, q_adjoint };

/// c = Q·c or c = Qᴴ·c.
template <class T>
void apply_reflectors(Stream& stream, Apply which, const Reflectors<T>& q, MatrixView<T> c,
                      const ReflectorWork<T>& work);

}  // namespace verla::detail
