// The quick route of potrf for small matrices, and what its kernels share. V is a real number, or a vector with a
// matrix in each lane.
#pragma once

#include "cholesky/scales.hpp"
#include "numerics/lanewise.hpp"

namespace verla::detail {

/// Factors the members that stay finite once they are scaled, and whose triangles agree too well to need a closer
/// look. The others keep their factor and their report, `not_run`. The order is from 2 to max_small_cholesky_order.
template <class T>
struct FactorOrdinaryCholesky {
  HermitianInput<T> input;
  MatrixView<T> factor;
  bool upper;
  bool check;
  Report* reports;
};

/// As root_scale, whatever the sign.
template <class V>
VERLA_INLINE V diagonal_factor(V diagonal) {
  return unit_factor(lane_root(absolute_value(diagonal)));
}

/// Given the sum of the squares of Ã's entries, and the largest disagreement of its triangles.
template <class V>
VERLA_INLINE auto is_ordinary_definite(V squares, V asymmetry, int n) {
  using R = LaneReal<V>;
  return squares <= largest_finite<R> && asymmetry * static_cast<R>(4 * n) <= tolerated_asymmetry<R>;
}

/// `breakdown` is the first pivot that is not positive, or −1.
template <class R>
VERLA_INLINE Report judge_cholesky(R error, R limit, int breakdown, bool check) {
  if (breakdown >= 0) return {Status::not_positive_definite, NAN, NAN, breakdown};
  if (!check) return {Status::unchecked, NAN, NAN};
  return {error <= limit ? Status::ok : Status::check_failed, static_cast<float>(error), NAN};
}

}  // namespace verla::detail
