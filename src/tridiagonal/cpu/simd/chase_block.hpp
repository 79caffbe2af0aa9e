// Applies a block of the chase's reflectors. One pass over its rows projects them on all, the projections stay in
// registers while they become the multiples, and a second pass adds those. The zeros of the block are left out.
#pragma once

#include "tridiagonal/cpu/simd.hpp"
#include "tridiagonal/cpu/simd/band.hpp"

namespace verla::detail::cpu {
namespace {

template <class T>
inline constexpr int chase_block_vectors = has_32_registers ? (is_complex<T> ? 2 : 3) : 1;

/// Calls visit(i, first, end) for each row of a block, with the reflectors that reach it.
template <class Visit>
VERLA_INLINE void for_each_block_row(Visit visit) {
  VERLA_UNROLL for (int i = 0; i < block_sweeps - 1; ++i) visit(i, 0, i + 1);
  _Pragma("GCC unroll 1") for (int i = block_sweeps - 1; i < band_width; ++i) visit(i, 0, block_sweeps);
  VERLA_UNROLL for (int i = 0; i < block_sweeps - 1; ++i) visit(band_width + i, i + 1, block_sweeps);
}

template <class T>
void apply_chase_block(const ChaseBlock<T>& block, bool adjoint, T* rows) {
  constexpr int vectors = chase_block_vectors<T>;
  const auto entries = [&](int i, int v) VERLA_INLINE_LAMBDA { return rows + (i * vectors + v) * lanes<T>; };
  BandRow<T, vectors> x[block_sweeps] = {};
  for_each_block_row([&](int i, int first, int end) VERLA_INLINE_LAMBDA {
    BandRow<T, vectors> row;
    VERLA_UNROLL for (int v = 0; v < vectors; ++v) row.at[v] = in_register(load(entries(i, v)));
    VERLA_UNROLL for (int j = 0; j < block_sweeps; ++j) {
      if (first <= j && j < end) x[j].add(row, conjugate(block.v[j][i]));
    }
  });

  const auto weigh = [&](int j, int first, int end) VERLA_INLINE_LAMBDA {
    VERLA_UNROLL for (int v = 0; v < vectors; ++v) x[j].at[v] = times(x[j].at[v], block.weights[j][j]);
    VERLA_UNROLL for (int k = 0; k < block_sweeps; ++k) {
      if (first <= k && k < end) x[j].add(x[k], block.weights[j][k]);
    }
  };
  if (adjoint) {
    VERLA_UNROLL for (int j = 0; j < block_sweeps; ++j) weigh(j, 0, j);
  } else {
    VERLA_UNROLL for (int j = block_sweeps - 1; j >= 0; --j) weigh(j, j + 1, block_sweeps);
  }

  asm volatile("" ::: "memory");  // or GCC would spill what the first pass has read, to use it again
  for_each_block_row([&](int i, int first, int end) VERLA_INLINE_LAMBDA {
    Combination<T> sums[vectors] = {};
    VERLA_UNROLL for (int j = 0; j < block_sweeps; ++j) {
      VERLA_UNROLL for (int v = 0; v < vectors; ++v) {
        if (first <= j && j < end) sums[v].add(x[j].at[v], block.v[j][i]);
      }
    }
    VERLA_UNROLL for (int v = 0; v < vectors; ++v) store(entries(i, v), load(entries(i, v)) + sums[v].value());
  });
}

}  // namespace
}  // namespace verla::detail::cpu
