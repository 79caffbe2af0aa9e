// The inner loops of the products with a few very long reflectors. They do all their work on a few rows while those are
// in the L1 cache, and meanwhile the next arrive.
#pragma once

#include "backends/cpu/simd/operands.hpp"
#include "numerics/scaling.hpp"

namespace verla::detail::cpu {

inline constexpr Index most_chunk_cols = 18;

/// Columns that lie anywhere.
template <class T>
struct ChunkColumns {
  const T* data[most_chunk_cols];
  Index rows;
  Index count;
};

/// Rows of one column on their way from `before` to before + v·steps. Both ends are in the caller's scale.
template <class T>
struct ColumnStep {
  Columns<const T> v;
  const T* steps;
  const T* before;
  T* after;  ///< It may be `before`. Null stands for zeros.
  T* back;   ///< Gets vᴴ·after, unless that is null.
  Scaling<Real<T>> scaling;
  bool conjugated = false;
  bool writes = false;  ///< Otherwise the step is only measured.
};

/// Scales the columns, and then adds multiples of each of the first `count` to the later ones, a term at a time.
template <class T>
struct ColumnSweep {
  Columns<const T> from;
  Columns<T> to;  ///< It may be `from`.
  const Scaling<Real<T>>* scalings;
  const T* multiples;  ///< Of column i for column j, at i·most_chunk_cols + j.
  Index count;
};

template <class R>
struct StepSquares {
  R before;
  R missed;  ///< Of before + v·steps − after.
};

template <class T>
struct ThinKernels {
  /// The leading rows of xᴴ·x, at least on and above the diagonal.
  void (*gram)(const ChunkColumns<T>& x, const Columns<T>& products);

  void (*sweep)(const ColumnSweep<T>& sweep);
  StepSquares<Real<T>> (*step)(const ColumnStep<T>& step);
};

}  // namespace verla::detail::cpu
