// Walks over the entries of a matrix in an order that suits any strides, and hands views to the kernels.
#pragma once

#include <algorithm>

#include "backends/cpu/simd/operands.hpp"
#include "numerics/scalar.hpp"
#include "verla/view.hpp"

namespace verla::detail::cpu {

/// A square tile of this order and its mirror image fit in the L1 cache together.
inline constexpr Index tile_order = 32;

/// The cost of a light operation on one entry of a matrix that is not in the cache.
inline constexpr double cycles_per_entry = 3;

/// An odd number of cache lines, so that columns this far apart fall into different sets of the cache.
template <class T>
Index spread_stride(Index rows) {
  return (divide_up(rows, line_entries<T>) | 1) * line_entries<T>;
}

/// Calls visit(i, j) for rows top..bottom − 1 of the `width` columns from `left`, tile by tile.
template <class Visit>
void for_each_entry(Index top, Index bottom, Index left, Index width, Visit visit) {
  for (Index first = top; first < bottom; first += tile_order) {
    const Index end = lesser(bottom, first + tile_order);
    for (Index j = left; j < left + width; ++j) {
      for (Index i = first; i < end; ++i) visit(i, j);
    }
  }
}

/// For a row stride of 1.
template <class T>
Columns<T> columns_of(MatrixView<T> a) {
  return {a.data, a.rows, a.cols, a.col_stride};
}

/// The first member, which has a row stride of 1, as a real matrix with each entry's parts one above the other.
template <class T>
auto as_real(MatrixView<T> a) {
  using R = std::conditional_t<std::is_const_v<T>, const Real<T>, Real<T>>;
  return Columns<R>{reinterpret_cast<R*>(a.data), a.rows * parts<T>, a.cols, a.col_stride * parts<T>};
}

template <class T>
void copy_matrix(MatrixInput<T> from, MatrixView<T> to) {
  if (from.row_stride == 1 && to.row_stride == 1) {
    for (Index j = 0; j < to.cols; ++j) std::copy_n(&from(0, j), to.rows, &to(0, j));
  } else {
    for_each_entry(0, to.rows, 0, to.cols, [=](Index i, Index j) { to(i, j) = from(i, j); });
  }
}

/// Sets every entry of the first member.
template <class T>
void fill(MatrixView<T> a, T value) {
  for (Index j = 0; j < a.cols; ++j) {
    for (Index i = 0; i < a.rows; ++i) a(i, j) = value;
  }
}

}  // namespace verla::detail::cpu
