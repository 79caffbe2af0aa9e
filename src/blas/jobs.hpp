// The jobs under the matrix product and the triangular solve.
#pragma once

#include <complex>

#include "runtime/jobs.hpp"

namespace verla::detail {

/// c = alpha·a·b + beta·c, for any strides. c is not read if beta is zero. The inner size may be zero.
template <class T>
struct Multiply {
  Operand<T> a;
  Operand<T> b;
  MatrixView<T> c;
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
  /// c is Hermitian, or its leading columns. A back end whose ReducePanel reads only the lower triangle may leave
  /// anything in the upper.
  bool hermitian = false;
};

inline constexpr int max_substitution_order = 32;

/// A GPU takes larger triangles.
inline constexpr int max_gpu_substitution_order = 256;

/// Replaces b with the x of a·x = b, for a lower triangular a within those limits, and any strides.
/// Nothing above the diagonal is read, nor the diagonal itself if it is taken as ones.
template <class T>
struct SubstituteForward {
  Operand<T> a;
  bool unit_diagonal;
  MatrixView<T> b;
};

}  // namespace verla::detail
