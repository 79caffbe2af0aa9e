// The caller's matrices, which are stored by columns in host memory.
#pragma once

#include <complex>
#include <cstdint>
#include <memory>

#include "verla/verla.h"

namespace verla::lapack {

/// Fortran's default INTEGER.
using Integer = std::int32_t;
using Wide = std::int64_t;

inline verla_type real_type(verla_type type) {
  return type == VERLA_COMPLEX64 ? VERLA_FLOAT32 : type == VERLA_COMPLEX128 ? VERLA_FLOAT64 : type;
}

verla_view matrix(verla_type type, void* data, Integer rows, Integer cols, Integer leading);

/// The part of this size that starts at entry (i, j).
verla_view block(const verla_view& a, Wide i, Wide j, Wide rows, Wide cols);

inline verla_view transposed(const verla_view& a) {
  return {a.data, a.type, a.cols, a.rows, a.col_stride, a.row_stride, 1, 0};
}

/// Calls `function` with a zero of the type that `type` names.
template <class Function>
auto with_type(std::int32_t type, Function function) {
  if (type == VERLA_FLOAT32) return function(float{});
  if (type == VERLA_FLOAT64) return function(double{});
  if (type == VERLA_COMPLEX64) return function(std::complex<float>{});
  return function(std::complex<double>{});
}

template <class T>
T& at(const verla_view& a, Wide i, Wide j) {
  return static_cast<T*>(a.data)[i * a.row_stride + j * a.col_stride];
}

/// Whether each begins before the other ends.
bool are_entangled(const verla_view& a, const verla_view& b);

/// The number of columns before the first that holds NaN or Inf.
Wide finite_columns(const verla_view& a);

/// The place of the first zero on the diagonal, from 1; or 0 if there is none.
Integer zero_on_diagonal(const verla_view& a);

void fill_with_nan(const verla_view& a);
void fill_with_zeros(const verla_view& a);
void fill_with_identity(const verla_view& a);

void copy(const verla_view& from, const verla_view& to);

/// A packed matrix whose entries are not set. Its view has no data if the memory ran out.
struct Temporary {
  Temporary(std::int32_t type, Wide rows, Wide cols);

  std::unique_ptr<void, void (*)(void*)> memory;
  verla_view view;
};

struct Copy : Temporary {
  explicit Copy(const verla_view& a);
};

}  // namespace verla::lapack
