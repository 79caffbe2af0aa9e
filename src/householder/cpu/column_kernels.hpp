// The inner loops of QR with pivoting.
#pragma once

#include "backends/cpu/simd/operands.hpp"

namespace verla::detail::cpu {

inline constexpr Index most_pending_reflectors = 16;
inline constexpr Index most_reflected_columns = 16;

/// Columns that lie anywhere.
template <class T>
struct SomeColumns {
  T* data[most_reflected_columns];
  Index count;
};

/// Reflectors in the order in which they apply, in full.
template <class T>
struct PendingReflectors {
  Columns<const T> v;
  const T* factors;  ///< x gains factor·(vᴴ·x)·v.
  const T* gram;     ///< vₖᴴ·vᵢ for k > i is at i + k·most_pending_reflectors.
};

/// No sum of theirs has an error that grows with the rows.
template <class T>
struct PivotKernels {
  /// vₖᴴ·x[c] goes to c + k·most_reflected_columns.
  void (*project)(const Columns<const T>& v, const SomeColumns<T>& x, T* products);

  void (*reflect)(const PendingReflectors<T>& reflectors, const SomeColumns<T>& x);
};

}  // namespace verla::detail::cpu
