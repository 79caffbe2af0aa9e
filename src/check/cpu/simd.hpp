// The inner loops of the check's products, and of passes over a matrix.
#pragma once

#include "backends/cpu/simd/operands.hpp"
#include "numerics/scaling.hpp"

namespace verla::detail::cpu {

/// Rows of a product with probes that a thread takes at once.
inline constexpr Index probe_band_rows = 64;

/// The two halves of the WideSums of a block of probes, each stored row after row.
template <class T>
struct ProbeSums {
  T* sums;
  T* errors;
};

template <class T>
struct ProbeKernels {
  /// y += a·x for a block of probes x, stored row after row. a has at most short_sum_length columns.
  void (*add_probe_product)(const Operand<T>& a, const T* x, ProbeSums<T> y);
};

/// For a contiguous run of a column.
template <class T>
struct RunKernels {
  using R = Real<T>;

  /// The largest `magnitude`, NaN before all.
  R (*largest)(const T* x, Index size);

  /// `to` may be `from`.
  void (*scale)(const T* from, T* to, Index size, const Scaling<R>& scaling, bool conjugated);

  /// The sum of the squares of the scaled x, less y in its first `paired` entries.
  R (*squares)(const T* x, Index size, const Scaling<R>& scaling, const T* y, Index paired);

  /// Gathers the runs of a matrix that lies by rows.
  void (*transpose)(const Columns<const T>& from, const Columns<T>& to);
};

}  // namespace verla::detail::cpu
