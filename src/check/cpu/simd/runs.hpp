// Passes over a contiguous run of a column.
#pragma once

#include "backends/cpu/simd/lanes.hpp"
#include "numerics/lanewise.hpp"
#include "numerics/scaling.hpp"

namespace verla::detail::cpu {
namespace {

/// Combines term(i, access) over the vectors of first..end − 1, in four chains that do not wait for each other.
template <class T, class Term, class Combine>
VERLA_INLINE Lanes<T> fold_vectors(Index first, Index end, Term term, Combine combine) {
  constexpr int chains = 4;
  Lanes<T> folded[chains] = {};
  for (; first + chains * lanes<T> <= end; first += chains * lanes<T>) {
    VERLA_UNROLL for (int c = 0; c < chains; ++c) folded[c] = combine(folded[c], term(first + c * lanes<T>, Whole{}));
  }
  for_each_vector<T>(0, end - first, [&](Index i, auto access) VERLA_INLINE_LAMBDA {
    folded[0] = combine(folded[0], term(first + i, access));
  });
  return combine(combine(folded[0], folded[1]), combine(folded[2], folded[3]));
}

template <class T>
Real<T> largest_in_run(const T* x, Index size) {
  using V = Lanes<T>;
  const V each = fold_vectors<T>(
      0, size, [&](Index i, auto access) VERLA_INLINE_LAMBDA { return absolute_value(access.read(x + i)); },
      [](V a, V b) VERLA_INLINE_LAMBDA { return larger(a, b); });
  Real<T> largest = 0;
  for (int lane = 0; lane < lanes_in<V>; ++lane) largest = greater_magnitude<Real<T>>(largest, each[lane]);
  return largest;
}

template <class T>
void scale_run(const T* from, T* to, Index size, const Scaling<Real<T>>& scaling, bool conjugated) {
  const Scaling<Real<T>> own = scaling;
  const Lanes<T> ones = broadcast(Real<T>{1});
  const Lanes<T> signs = is_complex<T> && conjugated ? conjugate_pairs(ones) : ones;
  for_each_vector<T>(0, size, [&](Index i, auto access) VERLA_INLINE_LAMBDA {
    access.write(to + i, is_complex<T> ? own.apply(access.read(from + i)) * signs : own.apply(access.read(from + i)));
  });
}

/// A run is so short that a sum of squares in this many chains needs no wide sum.
template <class T>
Real<T> squares_of_run(const T* x, Index size, const Scaling<Real<T>>& scaling, const T* y, Index paired) {
  using V = Lanes<T>;
  const auto plus = [](V a, V b) VERLA_INLINE_LAMBDA { return a + b; };
  const auto square = [](V a) VERLA_INLINE_LAMBDA { return a * a; };
  const auto difference = [&](Index i, auto access) VERLA_INLINE_LAMBDA {
    return square(scaling.apply(access.read(x + i)) - access.read(y + i));
  };
  const auto alone = [&](Index i, auto access)
                         VERLA_INLINE_LAMBDA { return square(scaling.apply(access.read(x + i))); };
  return sum_lanes(fold_vectors<T>(0, paired, difference, plus) + fold_vectors<T>(paired, size, alone, plus));
}

}  // namespace
}  // namespace verla::detail::cpu
