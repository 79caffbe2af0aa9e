// The inner loop of forward substitution with many right-hand sides.
#pragma once

#include "backends/cpu/simd/operands.hpp"

namespace verla::detail::cpu {

/// Right-hand sides that are solved side by side, so that their divisions overlap and their updates fill SIMD lanes.
template <class T>
inline constexpr Index sides_at_once = 2 * line_entries<T>;

template <class T>
struct SubstitutionKernels {
  /// `a` is the lower triangle, row after row, and x has `sides_at_once` entries in each row.
  /// A pivot that is not real goes to `divide`.
  void (*substitute_rows)(const T* a, Index order, bool unit_diagonal, T* x, T (*divide)(T, T));
};

}  // namespace verla::detail::cpu
