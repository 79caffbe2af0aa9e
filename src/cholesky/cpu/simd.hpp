// Cholesky's quick route for small matrices.
#pragma once

#include "backends/cpu/simd/operands.hpp"
#include "cholesky/ordinary.hpp"

namespace verla::detail::cpu {

template <class T>
struct CholeskyKernels {
  void (*factor_ordinary)(const FactorOrdinaryCholesky<T>& job, Index order, Index first, Index count);
};

}  // namespace verla::detail::cpu
