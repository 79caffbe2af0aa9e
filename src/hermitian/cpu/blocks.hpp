// Reads blocks of the caller's Hermitian matrix in loops that the compiler turns into vectors.
#pragma once

#include "hermitian/input.hpp"

namespace verla::detail::cpu {

/// The entries from (top, left) on, of the first member, into a block with a row stride of 1.
template <class T>
void read_block(const HermitianInput<T> input, const Scaling<Real<T>> scaling, Index top, Index left,
                const MatrixView<T> block) {
  const Index bottom = top + block.rows;
  for (Index j = left; j < left + block.cols; ++j) {
    T* __restrict const column = &block(0, j - left);
    const auto read = [&](Index first, Index end) {
      const bool named = input.is_named(first, j);
      for (Index i = first; i < end; ++i) column[i - top] = input.off_diagonal(i, j, named, scaling);
    };
    read(top, lesser(j, bottom));
    if (top <= j && j < bottom) column[j - top] = input.entry(j, j, scaling);
    read(greater(top, j + 1), bottom);
  }
}

}  // namespace verla::detail::cpu
