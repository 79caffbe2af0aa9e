// Runs a solver that is written over runtime/lane_members.hpp on the vectors of this instruction set.
#pragma once

#include "backends/cpu/simd/lanes.hpp"
#include "runtime/lane_members.hpp"

namespace verla::detail::cpu {
namespace {

template <class Solver, class T, class Job>
__attribute__((flatten, noinline)) void solve_each_vector(const Job& job, Index first, Index end) {
  const Job own = job;  // no store through a view can change a local copy
  for (Index b = first; b < end; b += lanes<Real<T>>) {
    Solver solver(own, b, lesser(end - b, lanes<Real<T>>));
    solver.factor();
    solver.finish();
  }
}

/// Only real matrices, and only the wider instruction sets, repay the code that unrolling takes.
template <template <class, int> class Solver, class T, int Capacity = 2, class Job>
void solve_in_lanes(const Job& job, Index order, Index first, Index count) {
  using Number = std::conditional_t<is_complex<T>, Complex<Lanes<T>>, Lanes<T>>;
  if constexpr (is_complex<T> || vector_bytes == 16 || Capacity > max_unrolled_order) {
    solve_each_vector<Solver<Number, max_bundled_order>, T>(job, first, first + count);
  } else {
    if (order != Capacity) return solve_in_lanes<Solver, T, Capacity + 1>(job, order, first, count);
    solve_each_vector<Solver<Number, Capacity>, T>(job, first, first + count);
  }
}

}  // namespace
}  // namespace verla::detail::cpu
