// A trace of a matrix M is one pass that finds the size of each row and column, and the products M·v and uᵀ·M.
// All that the exponential decides and checks comes from traces.
#pragma once

#include "numerics/gaussian.hpp"
#include "numerics/lanewise.hpp"

namespace verla::detail {

/// From a half to the whole of the modulus. It never overflows, and is not finite if x is not.
template <class T>
VERLA_INLINE Real<T> traced_size(T x) {
  if constexpr (is_complex<T>) {
    return absolute_value(x.re) * LaneReal<T>{0.5} + absolute_value(x.im) * LaneReal<T>{0.5};
  } else {
    return absolute_value(x);
  }
}

/// The sizes of n numbers. The mean keeps a NaN.
template <class R>
struct LineSizes {
  R largest;
  R mean;

  /// `share` is 1/n.
  VERLA_INLINE void add(R size, R share) {
    largest = greater(largest, size);
    mean += size * share;
  }

  friend VERLA_INLINE LineSizes operator+(LineSizes a, LineSizes b) {
    return {greater(a.largest, b.largest), a.mean + b.mean};
  }

  /// At least their root mean square, and seldom twice that. It needs no squares, and is zero only for zeros.
  [[nodiscard]] VERLA_INLINE R typical() const {
    return lane_root(largest) * lane_root(greater(mean, smallest_normal<R>));
  }
};

/// Of a row or a column, or of its part in one tile.
template <class T, int Pairs>
struct LineSums {
  T dots[Pairs];
  LineSizes<Real<T>> sizes;
};

/// The vectors of one matrix of order n.
template <class T, int Pairs>
struct TraceLines {
  using R = Real<T>;
  using Sums = LineSums<T, Pairs>;

  Index n;
  Index parts;  ///< Part k of line i is at k·n + i.
  Sums* rows;
  Sums* cols;
  T* left;   ///< Entry i of pair p's u is at p·n + i,
  T* right;  ///< and so is that of its v.
  R* ones;   ///< The diagonal that is kept apart from the matrix. See Ledger.
  R* rates;  ///< The rounding errors that each index gathers in unit time.

  [[nodiscard]] VERLA_INLINE R share() const { return 1 / static_cast<R>(n); }
  [[nodiscard]] VERLA_INLINE Sums row(Index i) const { return whole(rows + i); }
  [[nodiscard]] VERLA_INLINE Sums col(Index i) const { return whole(cols + i); }

  /// A probe's entries have random signs, and sizes from 1/(2·n) to 1/n. So no product with it overflows, and no single
  /// wrong entry of a matrix can hide.
  VERLA_INLINE void draw_probes(std::uint64_t seed, Index i) const {
    const auto entry = [&](std::uint32_t bits) {
      const R size = (R{0.5} + static_cast<R>(bits >> 9U) * R{0x1p-24}) * share();
      return make_scalar<T>((bits & 1U) != 0 ? size : -size);
    };
    for (int p = 0; p < Pairs; ++p) {
      const std::uint64_t bits = scramble(scramble(seed) ^ static_cast<std::uint64_t>(p * n + i));
      left[p * n + i] = entry(static_cast<std::uint32_t>(bits));
      right[p * n + i] = entry(static_cast<std::uint32_t>(bits >> 32U));
    }
  }

 private:
  [[nodiscard]] VERLA_INLINE Sums whole(const Sums* first) const {
    Sums sums = *first;
    for (Index k = 1; k < parts; ++k) {
      const Sums part = first[k * n];
      for (int p = 0; p < Pairs; ++p) sums.dots[p] += part.dots[p];
      sums.sizes = sums.sizes + part.sizes;
    }
    return sums;
  }
};

}  // namespace verla::detail
