// Jacobi's method, as it is built for each instruction set.
#pragma once

#include "backends/cpu/simd/operands.hpp"
#include "svd/jacobi_work.hpp"

namespace verla::detail::cpu {

template <class T>
struct SvdKernels {
  /// Solves `count` members from `first` on.
  void (*solve_small)(const SolveSmallSvd<T>& job, Index first, Index count);
};

}  // namespace verla::detail::cpu
