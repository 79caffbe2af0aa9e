// Jacobi's method on one small Hermitian matrix, by a whole group.
//
// A round pairs off the rows, and turns each pair so that the entry between them vanishes. Thread (r, c) of a grid 16
// high owns the 2×2 block in the rows of pair r and the columns of pair c, and two rows of those columns of V.
// Both matrices are padded to order 32, so that no thread needs a test.
// See Brent and Luk (1985) for the order of the pairs.
#pragma once

#include "numerics/ql_sweep.hpp"
#include "tridiagonal/gpu/shared_rows.hpp"

namespace verla::detail::gpu {

inline constexpr int min_jacobi_order = 5;  ///< It takes a warp for each four rows, and a group has at least two.
inline constexpr int max_jacobi_order = warp_size;

template <class T>
class GroupJacobi {
 public:
  using R = Real<T>;

  VERLA_DEVICE GroupJacobi(const Group& group, const SharedRow<T>& row)
      : group_(group), row_(row), a_(row.matrix + max_jacobi_order * line), places_(row.n - 1 + row.n % 2) {}

  /// From the published matrix, to the eigenvectors in its place and the eigenvalues in `entries`, as QL leaves them.
  VERLA_DEVICE void diagonalize() const {
    constexpr int max_sweeps = 60;  // ten is usual, and repeated eigenvalues can double that
    const int j = lane_of(group_);
    for (int i = warp_of(group_); i < max_jacobi_order; i += (row_.n + 3) / 4) {
      a(i, j) = i < row_.n && j < row_.n ? v(i, j) : T{};
      v(i, j) = make_scalar<T>(i == j ? 1 : 0);
    }
    if (group_.thread() == 0) *row_.busy = 0;
    group_.sync();
    bool converged = false;
    for (int sweep = 1; sweep <= max_sweeps && !converged; ++sweep) {
      VERLA_ROLLED
      for (int round = 0; round < places_; ++round) turn(round);
      converged = is_diagonal(sweep);
    }
    if (row_.owns) row_.entries[row_.i] = {real_part(a(row_.i, row_.i)), converged ? R{0} : R{1}};
    group_.sync();
  }

 private:
  static constexpr int grid_rows = max_jacobi_order / 2;
  static constexpr int line = max_jacobi_order + 1;

  /// Columns (x, y) become (c·x − s̄·y, s·x + c·y).
  struct Turn {
    R c;
    T s;

    VERLA_DEVICE void apply(T& x, T& y) const {
      const T left = x;
      x = add_product(c * left, -conjugate(s), y);
      y = add_product(c * y, s, left);
    }
  };

  [[nodiscard]] VERLA_DEVICE T& a(int i, int j) const { return a_[i * line + j]; }
  [[nodiscard]] VERLA_DEVICE T& v(int i, int j) const { return row_.matrix[i * line + j]; }

  /// Below a rounding error of the diagonal entries' geometric mean, or of 1. So is NaN, which ends the iteration.
  VERLA_DEVICE static bool is_small(T entry, R d0, R d1) {
    return !(magnitude(entry) > epsilon<R> / 4) || is_negligible(magnitude(entry), d0, d1);
  }

  /// As in a tournament, all but one sit round a table and move on each round. The padding pairs with itself.
  [[nodiscard]] VERLA_DEVICE Pair<int> pair_of(int round, int k) const {
    if (2 * k >= row_.n) return {2 * k, 2 * k + 1};
    const int ahead = round + k;
    const int behind = round - k;
    return {ahead < places_ ? ahead : ahead - places_, k == 0 ? places_ : behind >= 0 ? behind : behind + places_};
  }

  /// Through the smaller of the two angles, with c² + |s|² corrected to the last place.
  VERLA_DEVICE static Turn turn_for(R d0, R d1, T entry) {
    const R half_gap = (d1 - d0) / 2;
    const R inverse = inverse_sqrt(half_gap * half_gap + squared_modulus(entry));
    const R c_squared = R{0.5} + std::abs(half_gap / 2) * inverse;
    const R inverse_c = inverse_sqrt(c_squared);
    const R c = c_squared * inverse_c;
    const T s = (std::copysign(inverse, half_gap) / 2 * inverse_c) * entry;
    const R shortfall = ((1 - c) * (1 + c) - squared_modulus(s)) / 2;
    return is_small(entry, d0, d1) ? Turn{1, {}} : Turn{c + shortfall * c, s + shortfall * s};
  }

  /// The first barrier lets the diagonal blocks, which all have read, be overwritten. The second publishes the round.
  VERLA_DEVICE void turn(int round) const {
    const int r = group_.thread() % grid_rows;
    const int c = group_.thread() / grid_rows;
    const auto [top, bottom] = pair_of(round, r);
    const auto [left, right] = pair_of(round, c);
    const R d0 = real_part(a(top, top));
    const R d1 = real_part(a(bottom, bottom));
    const T between = a(top, bottom);
    T block[4] = {a(top, left), a(top, right), a(bottom, left), a(bottom, right)};
    T basis[4] = {v(r, left), v(r, right), v(r + grid_rows, left), v(r + grid_rows, right)};
    group_.sync();

    const Turn of_rows = turn_for(d0, d1, between);
    const Turn of_columns{group_.shuffle(of_rows.c, c), group_.shuffle(of_rows.s, c)};
    const Turn conjugated{of_rows.c, conjugate(of_rows.s)};
    conjugated.apply(block[0], block[2]);
    conjugated.apply(block[1], block[3]);
    VERLA_UNROLL
    for (int half = 0; half < 2; ++half) {
      of_columns.apply(block[2 * half], block[2 * half + 1]);
      of_columns.apply(basis[2 * half], basis[2 * half + 1]);
    }
    if (r == c) block[1] = block[2] = T{};
    VERLA_UNROLL
    for (int k = 0; k < 4; ++k) {
      a(k < 2 ? top : bottom, k % 2 == 0 ? left : right) = block[k];
      v(r + k / 2 * grid_rows, k % 2 == 0 ? left : right) = basis[k];
    }
    group_.sync();
  }

  /// A warp that sees a large entry writes the number of the sweep, and the barrier publishes that. An indefinite
  /// matrix that spans hundreds of decades may settle its least entries very slowly, so in the end the norm decides.
  [[nodiscard]] VERLA_DEVICE bool is_diagonal(int sweep) const {
    const int i = lane_of(group_);
    constexpr int relative_sweeps = 40;
    const R norm = sweep > relative_sweeps ? group_.reduce<warp_size>(magnitude(a(i, i)), GreaterMagnitude{}) : R{0};
    bool large = false;
    for (int j = 4 * warp_of(group_); i < row_.n && j < lesser(row_.n, 4 * warp_of(group_) + 4); ++j)
      large = large || (i != j && magnitude(a(i, j)) > epsilon<R> / 4 * norm &&
                        !is_small(a(i, j), real_part(a(i, i)), real_part(a(j, j))));
    if (group_.ballot(large) != 0 && i == 0)
      atomic_max(reinterpret_cast<std::uint32_t*>(row_.busy), static_cast<std::uint32_t>(sweep));
    group_.sync();
    return *row_.busy != sweep;
  }

  const Group& group_;
  const SharedRow<T>& row_;
  T* a_;        // in the plan's spare matrix
  int places_;  // round the table, which is also the rounds in a sweep
};

}  // namespace verla::detail::gpu
