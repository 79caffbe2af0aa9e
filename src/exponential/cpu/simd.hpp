// The inner loop of a large exponential's traces.
#pragma once

#include "backends/cpu/simd/operands.hpp"
#include "exponential/jobs.hpp"

namespace verla::detail::cpu {

template <class T>
struct ExponentialKernels {
  /// Without sizes it leaves them zero.
  void (*trace)(const TracedTile<T>& tile, bool with_sizes);
};

}  // namespace verla::detail::cpu
