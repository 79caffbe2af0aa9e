// What the jobs that work on a Bundle of small matrices share outside the kernels.
#pragma once

#include <algorithm>

#include "backends/cpu/memory_pool.hpp"
#include "backends/cpu/processor.hpp"
#include "numerics/reflector.hpp"

namespace verla::detail::cpu {

template <class T>
Bundle<T> bundle_of_ones() {
  Bundle<T> x{};
  std::fill_n(x.part[0], Bundle<T>::size, Real<T>{1});
  return x;
}

template <class T>
void set_identity(MatrixView<Bundle<T>> a) {
  std::fill_n(a.data, a.rows * a.cols, Bundle<T>{});
  for (Index j = 0; j < a.cols; ++j) a(j, j) = bundle_of_ones<T>();
}

template <class T>
Bundle<Real<T>> bundle_squares(const Bundle<T>* x, Index size) {
  Bundle<Real<T>> sums{};
  for (Index i = 0; i < size; ++i) {
#pragma omp simd
    for (Index lane = 0; lane < Bundle<T>::size; ++lane) sums.part[0][lane] += squared_modulus(x[i][lane]);
  }
  return sums;
}

/// Turns the first `count` lanes of a column into β and the tail of its reflector, and returns τ.
template <class T>
Bundle<T> make_bundle_reflectors(Bundle<T>* column, Index size, Index count) {
  const Bundle<Real<T>> tail = bundle_squares(column + 1, size - 1);
  Bundle<T> tau{};
  Bundle<T> tail_factor{};
  for (Index lane = 0; lane < count; ++lane) {
    const Reflector<T> reflector = make_reflector(column[0][lane], tail[lane]);
    column[0].set(lane, make_scalar<T>(reflector.beta));
    tau.set(lane, reflector.tau);
    tail_factor.set(lane, reflector.tail_factor);
  }
  for (Index i = 1; i < size; ++i) {
#pragma omp simd
    for (Index lane = 0; lane < Bundle<T>::size; ++lane) column[i].set(lane, tail_factor[lane] * column[i][lane]);
  }
  return tau;
}

/// Calls solve(first, count, memory) for each Bundle's worth of `members`, with `bundles` of memory of the thread's
/// own.
template <class T, class Solve>
void for_each_bundle(const Processor& cpu, Index members, double cycles_per_member, Index bundles, Solve solve) {
  constexpr Index lanes = Bundle<T>::size;
  const Index groups = divide_up(members, lanes);
  const Index threads = lesser<Index>(groups, cpu.threads.worthwhile(cost(members, cycles_per_member)));
  const AlignedArray<Bundle<T>> memory = aligned_array<Bundle<T>>(threads * bundles);
  deal_pieces(groups, static_cast<int>(threads), [&](Index group, Index thread) {
    solve(group * lanes, lesser(lanes, members - group * lanes), memory.get() + thread * bundles);
  });
}

}  // namespace verla::detail::cpu
