// The inner loops of the products with a few very long reflectors. They work on a chunk of rows in the L1 cache, and
// meanwhile fetch the next, which takes as long as their arithmetic.
#pragma once

#include "backends/cpu/simd/operands.hpp"

namespace verla::detail::cpu {

/// Of a column.
inline constexpr Index thin_chunk_bytes = 2048;

/// Columns that lie anywhere.
template <class T>
struct ChunkColumns {
  const T* const* data;
  Index rows;
  Index count;
};

template <class T>
struct ThinKernels {
  /// The leading rows of xᴴ·x, at least on and above the diagonal. It fetches the chunk below each column of `ahead`.
  void (*gram)(const ChunkColumns<T>& x, const ChunkColumns<T>& ahead, const Columns<T>& products);

  /// y = from + v·steps for at least one column, and unless x is null, dots = vᴴ·x. It fetches the chunk below each
  /// column of `ahead`.
  void (*step)(const Columns<const T>& v, const T* steps, const T* from, T* y, const T* x, T* dots,
               const ChunkColumns<T>& ahead);
};

}  // namespace verla::detail::cpu
