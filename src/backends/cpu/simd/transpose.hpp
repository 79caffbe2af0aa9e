// Transposes a block, a square of vectors at a time.
#pragma once

#include "backends/cpu/simd/lanes.hpp"

namespace verla::detail::cpu {
namespace {

/// Exchanges the off-diagonal quarters of every square of order 2·Half, and goes on with the smaller ones.
template <class T, int Half = lanes<T> / 2>
VERLA_INLINE void transpose_square(Lanes<T>* square) {
  if constexpr (Half > 0) {
    VERLA_UNROLL for (int j = 0; j < lanes<T>; ++j) {
      if ((j & Half) == 0) exchange_lanes<Half * parts<T>>(square[j], square[j + Half]);
    }
    transpose_square<T, Half / 2>(square);
  }
}

template <class T>
void transpose(const Columns<const T>& from, const Columns<T>& to) {
  const Columns<const T> a = from;
  const Columns<T> b = to;
  const Index rows = a.rows / lanes<T> * lanes<T>;
  const Index cols = a.cols / lanes<T> * lanes<T>;
  for (Index left = 0; left < cols; left += lanes<T>) {
    for (Index top = 0; top < rows; top += lanes<T>) {
      Lanes<T> square[lanes<T>];
      VERLA_UNROLL for (int j = 0; j < lanes<T>; ++j) {
        const T* const entries = a.data + top + (left + j) * a.stride;
        __builtin_prefetch(entries + lanes<T> * a.stride, 0, 2);
        square[j] = load(entries);
      }
      transpose_square<T>(square);
      VERLA_UNROLL for (int i = 0; i < lanes<T>; ++i) store(b.data + left + (top + i) * b.stride, square[i]);
    }
  }
  for (Index j = 0; j < a.cols; ++j) {
    for (Index i = j < cols ? rows : 0; i < a.rows; ++i) b.data[j + i * b.stride] = a.data[i + j * a.stride];
  }
}

}  // namespace
}  // namespace verla::detail::cpu
