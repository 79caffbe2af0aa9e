// Forward substitution, with the lanes across the right-hand sides.
#pragma once

#include "backends/cpu/simd/lanes.hpp"
#include "blas/cpu/substitution_kernels.hpp"

namespace verla::detail::cpu {
namespace {

template <class T>
void substitute_rows(const T* a, Index order, bool unit_diagonal, T* x, [[maybe_unused]] T (*divide)(T, T)) {
  constexpr Index width = sides_at_once<T>;
  constexpr int vectors = width / lanes<T>;
  for (Index i = 0; i < order; a += ++i) {
    T* const row = x + i * width;
    Combination<T> sums[vectors];
    VERLA_UNROLL for (int v = 0; v < vectors; ++v) sums[v] = Combination<T>{load(row + v * lanes<T>), Lanes<T>{}};
    for (Index k = 0; k < i; ++k) {
      VERLA_UNROLL for (int v = 0; v < vectors; ++v) sums[v].add(load(x + k * width + v * lanes<T>), -a[k]);
    }
    const bool is_real = unit_diagonal || imaginary_part(a[i]) == 0;
    const Real<T> pivot = unit_diagonal || !is_real ? 1 : real_part(a[i]);
    VERLA_UNROLL for (int v = 0; v < vectors; ++v) store(row + v * lanes<T>, sums[v].value() / pivot);
    if constexpr (is_complex<T>) {
      for (Index j = 0; j < width && !is_real; ++j) row[j] = divide(row[j], a[i]);
    }
  }
}

}  // namespace
}  // namespace verla::detail::cpu
