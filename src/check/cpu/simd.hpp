// The inner loop of the check's products.
#pragma once

#include "backends/cpu/simd/operands.hpp"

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

}  // namespace verla::detail::cpu
