// Finds the dependence that the diagonal of R hides, as it does in Kahan's matrix (Chan; Gu and Eisenstat).
//
// With N the kept triangle of R for columns of norm 1, inverse iteration gives unit vectors with N·z = σ·u and σ near
// the least singular value. Rotations move the column with the largest share in z to the end, which leaves at most
// √rank·σ of it in the last row. If a dropped column has much more there, the two change places, which multiplies the
// determinant. Otherwise, if σ is negligible, the rank goes down by one. Each round takes O(rank·n) operations.
#pragma once

#include "lstsq/state.hpp"
#include "numerics/gaussian.hpp"
#include "verla/report.hpp"

namespace verla::detail {

/// Returns the norm that z had.
template <class Crew, class T>
VERLA_INLINE Real<T> make_unit(const Crew& crew, VectorView<T> z) {
  const Real<T> norm = column_norm(crew, z, 0);
  for (Index i = crew.lane(); i < z.size; i += Crew::width) z[i] = z[i] / norm;
  crew.sync();
  return norm;
}

template <class Crew, class T>
VERLA_INLINE void draw_direction(const Crew& crew, VectorView<T> z) {
  crew.sync();
  for (Index i = crew.lane(); i < z.size; i += Crew::width) z[i] = gaussian<T>(default_seed, i);
  make_unit(crew, z);
}

/// Replaces the unit vector z by the direction of M⁻¹·z, for a triangle M, and returns 1/‖M⁻¹·z‖. It scales z down
/// as it grows, and takes a pivot as no less than ε², so nothing overflows.
template <class Crew, class T, class Entry>
VERLA_INLINE Real<T> solve_direction(const Crew& crew, VectorView<T> z, bool lower, Entry m) {
  using R = Real<T>;
  constexpr R least_pivot = epsilon<R> * epsilon<R>;
  R scale = 1;
  crew.sync();
  for (Index step = 0; step < z.size; ++step) {
    const Index j = lower ? step : z.size - 1 - step;
    const T pivot = m(j, j);
    T known = quotient(z[j], magnitude(pivot) > least_pivot ? pivot : make_scalar<T>(least_pivot));
    crew.sync();  // all have read z[j]
    if (magnitude(known) > 1 / epsilon<R>) {
      const R factor = 1 / magnitude(known);
      for (Index i = crew.lane(); i < z.size; i += Crew::width) z[i] = z[i] * factor;
      known = known * factor;
      scale *= factor;
      crew.sync();
    }
    if (crew.lane() == 0) z[j] = known;
    for (Index i = (lower ? j + 1 : 0) + crew.lane(); i < (lower ? z.size : j); i += Crew::width)
      z[i] = add_product(z[i], -known, m(i, j));
    crew.sync();
  }
  return scale / make_unit(crew, z);
}

/// A task owns a matrix on the weighted route, and sends it back to start on the pivoted one unless its small pivots
/// are due to the weights of the rows alone. They are not if R is ill-conditioned even with each row divided by its
/// pivot, or if a basic solution cancels so much that its rounding would swamp b.
template <class T>
struct JudgeWeights {
  using R = Real<T>;
  static constexpr bool long_tasks = true;

  Fit<T> fit;
  VectorView<T> right;  ///< Workspace.

  [[nodiscard]] VERLA_INLINE TaskGrid grid() const { return {1, fit.ab.count, 8 * fit.ab.cols}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index /*item*/) const {
    if (fit.routes[b] != Route::weighted || weights_explain(crew, b, fit.rank(b))) return;
    crew.sync();  // all have read the route and the rank
    if (crew.lane() != 0) return;
    fit.routes[b] = Route::pivoted;
    fit.ranks[b] = 0;
  }

 private:
  template <class Crew>
  [[nodiscard]] VERLA_INLINE bool weights_explain(const Crew& crew, Index b, Index rank) const {
    constexpr int most_growth = RankRule<R>::most_growth;
    const MatrixView<T> r = fit.ab.member(b);
    const VectorView<T> z = right.member(b).slice(0, rank);
    draw_direction(crew, z);
    const R shrinkage = solve_direction(crew, z, false, [&](Index i, Index j) {
      return (ranged(r(i, j), fit.column_exponent(b, j)) / ranged(r(i, i), fit.column_exponent(b, i))).value();
    });
    bool explained = rank == 0 || shrinkage > power_of_two<R>(-most_growth);
    for (Index l = 0; l < fit.sides(); ++l) {
      for (Index j = 0; j < rank; ++j) {
        if (fit.solution.member(b)(j, l).exponent < most_growth) continue;
        const Ranged<R> term = fit.felt_size(crew, b, j, l) * fit.solution.member(b)(j, l).size();
        explained = explained && term.exponent < most_growth;
      }
    }
    return explained;
  }
};

/// A task owns a matrix on the pivoted route.
template <class T>
struct RevealRank {
  using R = Real<T>;
  static constexpr bool long_tasks = true;

  Fit<T> fit;
  VectorView<T> left;   ///< u
  VectorView<T> right;  ///< z

  [[nodiscard]] VERLA_INLINE TaskGrid grid() const { return {1, fit.ab.count, 8 * fit.ab.cols}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index /*item*/) const {
    if (fit.routes[b] != Route::pivoted) return;
    Index rank = fit.rank(b);
    while (rank > 0 && fit.rule.share > 0 && strongest(crew, b, rank - 1, rank - 1).share <= fit.rule.share)
      drop_row(crew, b, --rank);
    for (Index round = 0; round < 4 * left.size && rank > 0; ++round) {
      const Change change = improve(crew, b, rank);
      if (change == Change::none) break;
      if (change == Change::dropped) drop_row(crew, b, --rank);
    }
    crew.sync();  // all have read the rank
    if (crew.lane() == 0) fit.ranks[b] = rank;
  }

 private:
  enum class Change : std::uint8_t { none, exchanged, dropped };

  struct Candidate {
    Index col;
    R share;
  };

  [[nodiscard]] VERLA_INLINE T entry(Index b, Index i, Index j) const {
    return fit.ab.member(b)(i, j) * fit.weights.member(b)[j];
  }

  template <class Crew>
  VERLA_INLINE void drop_row(const Crew& crew, Index b, Index row) const {
    for (Index l = row + crew.lane(); l < fit.cols() && !fit.rule.given; l += Crew::width)
      fit.loss(b, l) += squared_modulus(entry(b, row, l));
    crew.sync();
  }

  /// The column from `first` on with the largest entry in this row.
  template <class Crew>
  [[nodiscard]] VERLA_INLINE Candidate strongest(const Crew& crew, Index b, Index row, Index first) const {
    const Index col =
        first_largest(crew, first, fit.cols(), [&](Index l) { return squared_modulus(entry(b, row, l)); });
    return {col, std::sqrt(squared_modulus(entry(b, row, col)))};
  }

  template <class Crew>
  VERLA_INLINE Change improve(const Crew& crew, Index b, Index rank) const {
    constexpr R worthwhile_gain = 64;  // for an exchange that the rank does not need, and that only helps accuracy
    const VectorView<T> u = left.member(b).slice(0, rank);
    const VectorView<T> z = right.member(b).slice(0, rank);
    const R sigma = least_singular_value(crew, b, u, z);
    const Index weakest = first_largest(crew, 0, rank, [&](Index j) { return z[j]; });
    const R remainder = sigma / std::sqrt(squared_modulus(z[weakest]));
    // A column that was dropped and has come back lacks what was cut off, which must not pass for independence.
    const R lost = std::sqrt(crew_sum(crew, 0, rank, [&](Index j) { return fit.loss(b, j) * squared_modulus(z[j]); }));
    const bool weak =
        fit.rule.given ? fit.rule.share > 0 && remainder <= fit.rule.share : sigma <= greater(fit.rule.share, 2 * lost);
    const R rival = crew_largest(crew, rank, fit.cols(), [&](Index l) {
      T along{};
      for (Index i = 0; i < rank; ++i) along = add_product(along, conjugate(u[i]), entry(b, i, l));
      return along;
    });
    if (!weak && !(rival > worthwhile_gain * remainder)) return Change::none;

    for (Index j = weakest; j + 1 < rank; ++j) pass_neighbour(crew, b, j);
    const R own = std::sqrt(squared_modulus(entry(b, rank - 1, rank - 1)));
    const Candidate best = strongest(crew, b, rank - 1, rank - 1);
    if (best.share > greater(fit.rule.given ? own : 2 * own, fit.rule.share)) {
      swap_columns(crew, b, rank - 1, best.col, rank);
      return Change::exchanged;
    }
    return weak ? Change::dropped : Change::none;
  }

  /// An upper bound, from two steps of inverse iteration.
  template <class Crew>
  VERLA_INLINE R least_singular_value(const Crew& crew, Index b, VectorView<T> u, VectorView<T> z) const {
    R sigma = 0;
    draw_direction(crew, z);
    for (int step = 0; step < 2; ++step) {
      solve_direction(crew, z, true, [&](Index i, Index j) { return conjugate(entry(b, j, i)); });
      for (Index i = crew.lane(); i < z.size; i += Crew::width) u[i] = z[i];
      sigma = solve_direction(crew, z, false, [&](Index i, Index j) { return entry(b, i, j); });
    }
    return sigma;
  }

  template <class Crew>
  VERLA_INLINE void swap_columns(const Crew& crew, Index b, Index j, Index l, Index rows) const {
    const MatrixView<T> r = fit.ab.member(b);
    swap_all(crew, r.column(j).slice(0, rows), r.column(l).slice(0, rows));
    if (crew.lane() == 0) {
      swap_entries(fit.columns.member(b), j, l);
      swap_entries(fit.weights.member(b), j, l);
    }
    crew.sync();
  }

  /// Exchanges columns j and j + 1, and rotates those two rows to make R triangular again.
  template <class Crew>
  VERLA_INLINE void pass_neighbour(const Crew& crew, Index b, Index j) const {
    const MatrixView<T> r = fit.ab.member(b);
    if (crew.lane() == 0) r(j + 1, j) = T{};
    swap_columns(crew, b, j, j + 1, j + 2);
    const Scaling<R> scaling(greater(magnitude(r(j, j)), magnitude(r(j + 1, j))));
    const T upper = scaling.apply(r(j, j));
    const T lower = scaling.apply(r(j + 1, j));
    const R length = std::sqrt(squared_modulus(upper) + squared_modulus(lower));
    const T c = length > 0 ? upper / length : make_scalar<T>(1);
    const T s = length > 0 ? lower / length : T{};
    crew.sync();  // all have the rotation
    for (Index l = j + crew.lane(); l < r.cols; l += Crew::width) {
      const T x = r(j, l);
      const T y = r(j + 1, l);
      r(j, l) = conjugate(c) * x + conjugate(s) * y;
      r(j + 1, l) = c * y - s * x;
    }
    crew.sync();
  }
};

}  // namespace verla::detail
