// The LU family's quick route for small matrices.
#pragma once

#include "backends/cpu/simd/operands.hpp"
#include "lu/call.hpp"

namespace verla::detail::cpu {

template <class T>
struct LuKernels {
  void (*solve_ordinary)(const LuCall<T>& call, Index order, Index first, Index count);
};

}  // namespace verla::detail::cpu
