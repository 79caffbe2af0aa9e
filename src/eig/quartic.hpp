// Shifts for a real Hessenberg block of order 3 or 4, from the roots of its characteristic polynomial. They are near
// enough to deflate it in about two sweeps, where the usual ones take six. The answer's accuracy does not depend on
// theirs.
//
// About the mean eigenvalue the polynomial is y⁴ + p·y² + q·y + r. It has the factors y² ± u·y + (p + u² ∓ q/u)/2,
// where u² is the largest root of z³ + 2p·z² + (p² − 4r)·z − q² (Descartes). A cubic's outer root comes from Newton's
// method, started as in Kahan, To solve a real cubic equation (1986).
#pragma once

#include "eig/blocks.hpp"

namespace verla::detail {

/// y² + linear·y + constant
template <class R>
struct Quadratic {
  R linear;
  R constant;
};

/// The root of y³ + p·y + q that is farthest from zero, and on its own side.
template <class R>
VERLA_INLINE R outer_root(R p, R q) {
  constexpr int steps = 5;
  const R size = std::abs(q);
  const R cube_root = same_bits<R>(same_bits<Bits<R>>(size) / 3 + same_bits<Bits<R>>(R{1}) / 3 * 2);  // to within 6%
  R y = p < 0 ? R{1.2} * greater(cube_root, std::sqrt(-p)) : lesser(cube_root, size / p);
  for (int step = 0; step < steps; ++step) y = (2 * y * y * y + size) / (3 * y * y + p);
  return q > 0 ? -y : y;
}

/// A real factor of the polynomial of the block at (k, k), in the distance from `mean`. It may be NaN.
template <class R>
VERLA_INLINE Quadratic<R> quadratic_factor(const ByColumns<R>& block, int order, R mean) {
  const auto h = [&](int i, int j) { return block(i, j) - (i == j ? mean : 0); };
  // The polynomials of the leading blocks: y − h(0, 0), then y² + a1·y + a0, then y³ + b2·y² + b1·y + b0.
  const R a1 = -(h(0, 0) + h(1, 1));
  const R a0 = h(0, 0) * h(1, 1) - h(0, 1) * h(1, 0);
  const R b1 = a0 - h(2, 2) * a1 - h(1, 2) * h(2, 1);
  const R b0 = h(2, 1) * (h(1, 2) * h(0, 0) - h(0, 2) * h(1, 0)) - h(2, 2) * a0;
  if (order == 3) {
    const R root = outer_root(b1, b0);
    return {root, b1 + root * root};
  }
  const R last = h(2, 3) * h(3, 2);
  const R middle = h(1, 3) * h(2, 1) * h(3, 2);
  const R p = b1 - h(3, 3) * h(3, 3) - last;
  const R q = b0 - h(3, 3) * b1 - last * a1 - middle;
  const R r = middle * h(0, 0) - h(3, 3) * b0 - last * a0 - h(0, 3) * h(1, 0) * h(2, 1) * h(3, 2);

  const R slope = -(p * p / 3 + 4 * r);
  const R root = outer_root(slope, p * (8 * r / 3 - 2 * p * p / 27) - q * q);
  const R others = -3 * root * root - 4 * slope;  // the discriminant of the other two
  const R square = (root < 0 && others > 0 ? (std::sqrt(others) - root) / 2 : root) - 2 * p / 3;
  const R u = std::copysign(std::sqrt(square), mean);  // the factor whose roots are nearer to zero
  return {u, (p + square - q / u) / 2};
}

}  // namespace verla::detail
