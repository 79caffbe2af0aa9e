// The quick route of least squares for small matrices.
#pragma once

#include "backends/cpu/simd/operands.hpp"
#include "lstsq/call.hpp"

namespace verla::detail::cpu {

template <class T>
struct FitKernels {
  /// `memory` has as many bundles as ordinary_fit_entries says.
  void (*solve_ordinary)(const FitCall<T>& call, Index first, Index count, Bundle<T>* memory);
};

}  // namespace verla::detail::cpu
