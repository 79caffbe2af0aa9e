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
  T* after;  ///< It may be `before`.
  T* back;   ///< Gets vᴴ·after.
  Scaling<Real<T>> scaling;
  bool conjugated = false;
  bool writes = false;  ///< Otherwise the step is only measured.
};

/// A small upper triangle, by rows, with zeros around it.
template <class T>
struct SmallTriangle {
  T entries[most_chunk_cols][most_chunk_cols];
};

/// Rows of the base of FactorThin. Every kernel makes them with the same bits: it scales the columns of `a`, and then
/// adds multiples of each of the first `lost` to the later ones, a term at a time.
template <class T>
struct BaseRows {
  Columns<const T> a;
  const Scaling<Real<T>>* scalings;  ///< Of each column, and then of the whole. Null stands for ones.
  const SmallTriangle<T>* losses;
  Index lost;
};

/// Rows of the reflectors below their top.
template <class T>
struct TailRows {
  BaseRows<T> base;
  Columns<T> v;                    ///< It may be the base's input.
  const SmallTriangle<T>* mixing;  ///< Unless it is null, v becomes the base times this.
  const SmallTriangle<T>* steps;   ///< Unless it is null, v is read from memory and measured:
  T* gram;                         ///< vᴴ·v,
  T* squares;                      ///< and StepSquares of the input, scaled as a whole, on its way to zero.
};

inline constexpr Index most_group_cols = 4;

/// Rows of a vector take the steps along one group of reflectors, and then meet the next group. Either may have no
/// columns, and `next` is a full group unless it is the first.
template <class T>
struct VectorPass {
  Columns<const T> taken;
  const T* steps;
  Columns<const T> next;
  T* x;
  T* products;  ///< Gets nextᴴ·[next, x], on and above the diagonal.
  T* back;      ///< Gets takenᴴ·x.
  T* squares;   ///< Gets those that the step misses, or without a step those of x.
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

  /// The same for the base's last columns, of which there are as many as in `products`.
  void (*gram_of_base)(const BaseRows<T>& base, const Columns<T>& products);

  void (*tails)(const TailRows<T>& tails);
  StepSquares<Real<T>> (*step)(const ColumnStep<T>& step);
  void (*pass_vector)(const VectorPass<T>& pass);
  Index group_cols;
};

}  // namespace verla::detail::cpu
