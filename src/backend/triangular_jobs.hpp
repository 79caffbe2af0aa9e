// The primitive under the triangular solve.
#pragma once

#include "backend/basic_jobs.hpp"

namespace verla::detail {

inline constexpr int max_substitution_order = 32;

/// Replaces b with the x of a·x = b, for a lower triangular a of order at most max_substitution_order and any strides.
/// Nothing above the diagonal is read, nor the diagonal itself if it is taken as ones.
template <class T>
struct SubstituteForward {
  Operand<T> a;
  bool unit_diagonal;
  MatrixView<T> b;
};

}  // namespace verla::detail
