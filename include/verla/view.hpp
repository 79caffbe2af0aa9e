// Strided, batched views of memory that someone else owns. Strides count elements.
#pragma once

#include <type_traits>

#include "verla/scalar.hpp"

namespace verla {

/// `count` vectors. Entry i of member b is data[b * batch_stride + i * stride].
template <class T>
struct VectorView {
  T* data = nullptr;
  Index size = 0;
  Index stride = 1;
  Index count = 1;
  Index batch_stride = 0;

  /// Entry i of the first member.
  constexpr T& operator[](Index i) const { return data[i * stride]; }

  [[nodiscard]] constexpr VectorView members(Index first, Index number) const {
    return {data + first * batch_stride, size, stride, number, batch_stride};
  }
  [[nodiscard]] constexpr VectorView member(Index b) const { return members(b, 1); }
  [[nodiscard]] constexpr VectorView slice(Index first, Index length) const {
    return {data + first * stride, length, stride, count, batch_stride};
  }
  [[nodiscard]] constexpr bool empty() const { return size == 0 || count == 0; }

  template <std::same_as<const T> Const>
  constexpr operator VectorView<Const>() const {
    return {data, size, stride, count, batch_stride};
  }
};

/// `count` matrices. Entry (i, j) of member b is data[b * batch_stride + i * row_stride + j * col_stride].
template <class T>
struct MatrixView {
  T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 1;
  Index col_stride = 0;
  Index count = 1;
  Index batch_stride = 0;

  /// Entry (i, j) of the first member.
  constexpr T& operator()(Index i, Index j) const { return data[i * row_stride + j * col_stride]; }

  [[nodiscard]] constexpr MatrixView members(Index first, Index number) const {
    return {data + first * batch_stride, rows, cols, row_stride, col_stride, number, batch_stride};
  }
  [[nodiscard]] constexpr MatrixView member(Index b) const { return members(b, 1); }
  [[nodiscard]] constexpr MatrixView block(Index row, Index col, Index height, Index width) const {
    return {data + row * row_stride + col * col_stride, height, width, row_stride, col_stride, count, batch_stride};
  }
  [[nodiscard]] constexpr MatrixView columns(Index first, Index width) const { return block(0, first, rows, width); }
  [[nodiscard]] constexpr VectorView<T> column(Index j) const {
    return {data + j * col_stride, rows, row_stride, count, batch_stride};
  }
  [[nodiscard]] constexpr MatrixView transposed() const {
    return {data, cols, rows, col_stride, row_stride, count, batch_stride};
  }
  [[nodiscard]] constexpr bool empty() const { return rows == 0 || cols == 0 || count == 0; }

  template <std::same_as<const T> Const>
  constexpr operator MatrixView<Const>() const {
    return {data, rows, cols, row_stride, col_stride, count, batch_stride};
  }
};

/// Packed matrices stored column after column, as in LAPACK, Julia and MATLAB.
template <class T>
constexpr MatrixView<T> column_major(T* data, Index rows, Index cols, Index count = 1) {
  return {data, rows, cols, 1, rows, count, rows * cols};
}

/// Packed matrices stored row after row, as in C and NumPy.
template <class T>
constexpr MatrixView<T> row_major(T* data, Index rows, Index cols, Index count = 1) {
  return {data, rows, cols, cols, 1, count, rows * cols};
}

/// Packed vectors, one after another.
template <class T>
constexpr VectorView<T> contiguous(T* data, Index size, Index count = 1) {
  return {data, size, 1, count, size};
}

/// The vectors as matrices of one column.
template <class T>
constexpr MatrixView<T> as_columns(VectorView<T> x) {
  return {x.data, x.size, 1, x.stride, 0, x.count, x.batch_stride};
}

/// An input parameter: takes a view of T or of const T, and leaves the deduction of T to other parameters.
template <class T>
using MatrixInput = std::type_identity_t<MatrixView<const T>>;
template <class T>
using VectorInput = std::type_identity_t<VectorView<const T>>;

}  // namespace verla
