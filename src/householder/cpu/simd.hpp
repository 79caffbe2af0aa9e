// The inner loop that applies reflectors to small matrices.
#pragma once

#include "backends/cpu/simd/operands.hpp"

namespace verla::detail::cpu {

template <class T>
struct ReflectorKernels {
  /// c −= τ·v·vᴴ·c in each lane. v₀ is taken as 1.
  void (*reflect_bundles)(const Bundle<T>* v, const Bundle<T>& tau, const Columns<Bundle<T>>& c);
};

}  // namespace verla::detail::cpu
