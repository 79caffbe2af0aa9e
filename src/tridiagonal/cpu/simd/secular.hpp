// The O(n²) loops of the tridiagonal eigenproblem. All are bound by division.
#pragma once

#include "backends/cpu/simd/lanes.hpp"
#include "numerics/secular.hpp"
#include "numerics/sturm.hpp"

namespace verla::detail::cpu {
namespace {

/// poles[i] − root, and 1 in the lanes that `access` leaves out.
template <class R, class Access>
VERLA_INLINE Lanes<R> distances(const R* poles, SecularRoot<R> root, Access access) {
  const SecularRoot<Lanes<R>> roots{broadcast(root.origin), broadcast(root.offset)};
  return access.select(roots.distance_to(access.read(poles)), broadcast(R{1}));
}

template <class R>
SecularSum<R> secular_sum(const R* poles, const R* weights, Index count, SecularRoot<R> root) {
  SecularSum<Lanes<R>> sum{Lanes<R>{}, Lanes<R>{}};
  for_each_vector<R>(0, count, [&](Index i, auto access) VERLA_INLINE_LAMBDA {
    sum.add(access.read(weights + i), distances(poles + i, root, access));
  });
  return {sum_lanes(sum.value), sum_lanes(sum.slope)};
}

/// The compiler turns the loops over i into vectors.
template <class R>
void exact_weights(const R* poles, const SecularRoot<R>* roots, Index count, Index first, Index end,
                   R* __restrict weights) {
  for (Index i = first; i < end; ++i) weights[i - first] = exact_weight_factor(poles[i], poles[i], roots[i], true);
  for (Index j = 0; j < count; ++j) {
    const auto multiply = [&](Index from, Index to) VERLA_INLINE_LAMBDA {
      for (Index i = from; i < to; ++i) weights[i - first] *= exact_weight_factor(poles[i], poles[j], roots[j], false);
    };
    multiply(first, lesser(end, j));
    multiply(greater(first, j + 1), end);
  }
}

template <class R>
void secular_vector(const R* poles, const R* couplings, Index count, SecularRoot<R> root, R* vector) {
  Lanes<R> squares{};
  for_each_vector<R>(0, count, [&](Index i, auto access) VERLA_INLINE_LAMBDA {
    const Lanes<R> entries = access.read(couplings + i) / distances(poles + i, root, access);
    squares += entries * entries;
    access.write(vector + i, entries);
  });
  const auto factor = static_cast<R>(1 / __builtin_sqrt(sum_lanes(squares)));
  for (Index i = 0; i < count; ++i) vector[i] *= factor;
}

/// Independent recurrences that hide the latency of a division.
inline constexpr int sturm_chains = 8;

/// For at most sturm_chains vectors of points. The slope is the sum of each pivot's derivative over that pivot.
template <class R>
void sturm_counts_side_by_side(const R* d, const R* e, Index n, const R* points, Index count, Index* counts,
                               R* slopes) {
  using V = Lanes<R>;
  V x[sturm_chains] = {};
  V inverses[sturm_chains] = {};
  V ratios[sturm_chains] = {};
  V sums[sturm_chains] = {};
  decltype(V{} < V{}) negatives[sturm_chains] = {};
  __builtin_memcpy(&x[0], points, count * sizeof(R));
  for (Index i = 0; i < n; ++i) {
    const R square = i > 0 ? e[i - 1] * e[i - 1] : R{0};
    VERLA_UNROLL for (int c = 0; c < sturm_chains; ++c) {
      const V taken = square * inverses[c];
      const V pivot = (d[i] - x[c]) - taken;
      const V capped = pivot < -smallest_pivot<R> ? pivot : broadcast(-smallest_pivot<R>);
      const auto negative = pivot < smallest_pivot<R>;
      inverses[c] = 1 / (negative ? capped : pivot);
      negatives[c] -= negative;
      ratios[c] = (taken * ratios[c] - 1) * inverses[c];
      sums[c] += ratios[c];
    }
  }
  std::remove_reference_t<decltype(negatives[0][0])> found[sturm_chains * lanes<R>];
  R all_sums[sturm_chains * lanes<R>];
  VERLA_UNROLL for (int c = 0; c < sturm_chains; ++c) {
    store(found + c * lanes<R>, negatives[c]);
    store(all_sums + c * lanes<R>, sums[c]);
  }
  for (Index k = 0; k < count; ++k) {
    counts[k] = found[k];
    slopes[k] = all_sums[k];
  }
}

template <class R>
void sturm_counts(const R* d, const R* e, Index n, const R* points, Index count, Index* counts, R* slopes) {
  constexpr Index width = sturm_chains * lanes<R>;
  for (Index k = 0; k < count; k += width)
    sturm_counts_side_by_side(d, e, n, points + k, lesser(width, count - k), counts + k, slopes + k);
}

}  // namespace
}  // namespace verla::detail::cpu
