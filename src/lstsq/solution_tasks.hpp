// From the triangle of least squares to its solutions. Only the device knows each matrix's rank, so these steps mask
// what lies beyond it, and every other step has a size that is known in advance.
#pragma once

#include "lstsq/state.hpp"

namespace verla::detail {

enum class Mask : std::uint8_t {
  triangle,   ///< The leading upper triangle, continued by the identity.
  dependent,  ///< The leading rows of the columns beyond the extent.
};

/// A row or a column, for the rules below.
struct RankedLine {
  Index number;
  int exponent;
  bool kept;
};

template <class T>
struct Masked {
  MatrixView<const T> from;
  Extent extent;
  Mask mask;
  bool by_pivots = false;  ///< Scales each row so that its diagonal entry is near 1.
  Index b = 0;

  [[nodiscard]] VERLA_INLINE Masked member(Index which) const { return {from, extent, mask, by_pivots, which}; }
  [[nodiscard]] VERLA_INLINE RankedLine col(Index j) const { return {j, 0, extent.covers(b, j)}; }

  [[nodiscard]] VERLA_INLINE RankedLine row(Index i) const {
    const bool kept = extent.covers(b, i);
    return {i, by_pivots && kept ? scale_exponent(magnitude(from.member(b)(i, i))) : 0, kept};
  }

  VERLA_INLINE T operator()(T entry, const RankedLine& i, const RankedLine& j) const {
    const bool triangle = mask == Mask::triangle;
    if (triangle ? i.number > j.number || !j.kept : !i.kept || j.kept)
      return make_scalar<T>(triangle && i.number == j.number ? 1 : 0);
    return times_power_of_two(entry, -i.exponent);
  }
};

template <class T>
using CopyMasked = Transcribe<T, Masked<T>>;

template <class T>
VERLA_INLINE CopyMasked<T> copy_masked(MatrixView<T> to, const Masked<T>& rule) {
  return {rule.from.block(0, 0, to.rows, to.cols), {}, to, rule};
}

/// known_terms by plain products, if they are all within a quarter of the range of the first.
template <class T>
VERLA_INLINE bool sum_plain_terms(VectorView<T> r, VectorView<Ranged<T>> x, Index i, Index end, RangedSum<T>& terms) {
  using R = Real<T>;
  constexpr int reach = exponent_bias<R> / 4;
  const int row_exponent = scale_exponent(magnitude(r[i]));
  if (i + 1 >= end || row_exponent < 0 || row_exponent >= exponent_bias<R>) return false;
  const R row_factor = power_of_two<R>(-row_exponent);
  const R least = power_of_two<R>(row_exponent - reach);
  const int x_exponent = x[i + 1].exponent;
  RangedSum<T> sum{{}, 0, row_exponent + x_exponent};
  for (Index j = i + 1; j < end; ++j) {
    const int shift = x[j].exponent - x_exponent;
    if (shift < -reach || shift > reach || magnitude(r[j]) < least) {
      if (magnitude(r[j]) != 0 && magnitude(x[j].fraction) != 0) return false;
      continue;
    }
    const T term = (r[j] * row_factor) * (x[j].fraction * power_of_two<R>(shift));
    sum.sum.add(term);
    sum.bulk += magnitude(term);
  }
  if (!is_finite(sum.bulk)) return false;
  terms = sum;
  return true;
}

/// Σ R(i, j)·x[j] over i < j < end, for the whole crew.
template <class Crew, class T>
VERLA_INLINE RangedSum<T> known_terms(const Crew& crew, MatrixView<T> r, VectorView<Ranged<T>> x, Index i, Index end) {
  RangedSum<T> terms;
  if constexpr (Crew::width == 1) {
    if (sum_plain_terms(r.transposed().column(i), x, i, end, terms)) return terms;
  }
  for (Index j = i + 1 + crew.lane(); j < end; j += Crew::width) terms.add(ranged(r(i, j)), x[j]);
  terms.combine(crew);
  return terms;
}

/// A task owns a column of `solution`, and finds it by back substitution: a basic solution, or a witness.
template <class T>
struct SubstituteBack {
  using R = Real<T>;
  static constexpr bool long_tasks = true;

  Fit<T> fit;
  MatrixView<const T> blocked;  ///< The solutions and the weak witness that the blocked route has found already.
  bool trial;                   ///< Only the basic solutions of the weighted route, by which JudgeWeights judges it.

  [[nodiscard]] VERLA_INLINE TaskGrid grid() const {
    return {trial ? fit.sides() : fit.solution.cols, fit.ab.count, fit.cols()};
  }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index l) const {
    if (trial && fit.routes[b] != Route::weighted) return;
    const Index rank = fit.rank(b);
    const bool null = l > fit.column_of(Witness::weak);
    if (null && rank == fit.cols()) return;
    const MatrixView<T> r = fit.ab.member(b);
    const VectorView<Ranged<T>> x = fit.solution.member(b).column(l);
    if (fit.routes[b] == Route::blocked) {
      for (Index j = crew.lane(); j < blocked.rows && !null; j += Crew::width) x[j] = ranged(blocked.member(b)(j, l));
      return;
    }
    for (Index j = rank + crew.lane(); j < x.size; j += Crew::width) x[j] = null ? free_entry(b, j, l) : ranged(T{});
    for (Index i = rank - 1; i >= 0; --i) {
      crew.sync();
      const Ranged<T> rest = ranged(target(b, i, l)) - known_terms(crew, r, x, i, null ? x.size : rank).total();
      if (crew.lane() == 0) x[i] = rest / ranged(r(i, i));
    }
  }

 private:
  [[nodiscard]] VERLA_INLINE Ranged<T> free_entry(Index b, Index j, Index l) const {
    if (l == fit.column_of(Witness::plain_null)) return ranged(drawn_entry<T>(j), fit.column_exponent(b, j));
    return ranged(drawn_entry<T>(j) * fit.weights.member(b)[j], fit.lift(b));
  }

  /// Where rows have weights, the weak witness leaves nothing of any row but the last.
  [[nodiscard]] VERLA_INLINE T target(Index b, Index i, Index l) const {
    if (l < fit.sides()) return fit.ab.member(b)(i, fit.cols() + l);
    const bool spared = fit.routes[b] == Route::weighted && i != fit.rank(b) - 1;
    return l != fit.column_of(Witness::weak) || spared ? T{} : weak_target<T>(i, fit.rank(b));
  }
};

/// From Gᵀ, [I G]ᴴ in the caller's scale for a matrix that lacks full column rank, and zero for one that has it.
template <class T>
struct Constraints {
  Fit<T> fit;
  Index b = 0;

  [[nodiscard]] VERLA_INLINE Constraints member(Index which) const { return {fit, which}; }
  [[nodiscard]] VERLA_INLINE RankedLine col(Index i) const { return row(i); }

  [[nodiscard]] VERLA_INLINE RankedLine row(Index j) const {
    return {j, fit.column_exponent(b, j), j < fit.rank(b) && fit.rank(b) < fit.cols()};
  }

  VERLA_INLINE T operator()(T entry, const RankedLine& j, const RankedLine& i) const {
    if (!i.kept || j.kept) return make_scalar<T>(i.kept && i.number == j.number ? 1 : 0);
    return times_power_of_two(conjugate(entry), j.exponent - i.exponent);
  }
};

template <class T>
using FormConstraints = Transcribe<T, Constraints<T>>;

/// The exponent by which the step to the shortest x scales a basic solution, to just below the top of the range.
template <class Crew, class T>
VERLA_INLINE int shortening_shift(const Crew& crew, const Fit<T>& fit, Index b, Index l) {
  constexpr int top = exponent_bias<Real<T>> - 2 * fraction_bits<Real<T>>;
  return top - largest_exponent(crew, fit.rank(b), [&](Index j) { return fit.unscaled(b, j, l).exponent; });
}

/// A task writes the right-hand side of the constraints for one basic solution, and one more how much each counts: as
/// much as its variable's column, unless that is set by the weight of some rows.
template <class T>
struct StartShortening {
  using R = Real<T>;

  Fit<T> fit;
  MatrixView<T> targets;
  VectorView<R> importance;

  [[nodiscard]] VERLA_INLINE TaskGrid grid() const { return {targets.cols + 1, targets.count, targets.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index l) const {
    if (l == targets.cols) {
      for (Index j = crew.lane(); j < importance.size; j += Crew::width)
        importance.member(b)[j] =
            fit.routes[b] == Route::weighted ? 1 : fit.column_largest.member(b)[fit.original(b, j)];
      return;
    }
    if (fit.rank(b) == fit.cols()) return;
    const int shift = shortening_shift(crew, fit, b, l);
    for (Index j = crew.lane(); j < fit.rank(b); j += Crew::width)
      targets.member(b)(j, l) = fit.unscaled(b, j, l).value(shift);
  }
};

/// A task owns a right-hand side. It writes its solution to `x`, in the caller's order and scale, and raises `outputs`
/// if that does not fit in the type.
template <class T>
struct StoreSolution {
  using R = Real<T>;

  Fit<T> fit;
  MatrixView<const T> shortest;
  VectorView<const Index> shortest_rows;
  MatrixView<T> x;
  Survey<R>* outputs;

  [[nodiscard]] VERLA_INLINE TaskGrid grid() const { return {x.cols, x.count, x.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index l) const {
    constexpr R harmless_loss = 8 * epsilon<R>;  // of the largest entry of b
    if (fit.rank(b) < x.rows) {
      const int shift = shortening_shift(crew, fit, b, l) + fit.side_exponent(b, l);
      const Bulk bulk = weigh(crew, b, l, shift);
      // Only a fault gives a longer x, and the check is to see that.
      const bool stays = is_shorter(crew, b, l, shift) && !survives_rounding(crew, b, l, shift, bulk);
      if (!stays) take_shortest(crew, b, l, shift, bulk);
      if (crew.lane() == 0) fit.basic.member(b)[l] = stays ? 1 : 0;
    }
    for (Index j = crew.lane(); j < x.rows; j += Crew::width) {
      const int to_caller = fit.side_exponent(b, l) - fit.column_exponent(b, j);
      const Ranged<T> scaled = fit.solution.member(b)(j, l);
      const T stored = scaled.value(to_caller);
      x.member(b)(fit.original(b, j), l) = stored;
      if (!is_finite(stored)) {
        crew.raise(outputs[b].largest, magnitude(stored));
      } else if ((scaled - ranged(stored, -to_caller)).size().value() > harmless_loss) {
        crew.raise(outputs[b].largest, R{INFINITY});
      }
    }
  }

 private:
  [[nodiscard]] VERLA_INLINE Index variable(Index b, Index i) const { return fit.bounded(shortest_rows.member(b)[i]); }

  /// Row i of `shortest`, for the scaled A·P and B.
  [[nodiscard]] VERLA_INLINE Ranged<T> shortest_entry(Index b, Index i, Index l, int shift) const {
    return ranged(shortest.member(b)(i, l), fit.column_exponent(b, variable(b, i)) - shift);
  }

  template <class Crew>
  [[nodiscard]] VERLA_INLINE bool is_shorter(const Crew& crew, Index b, Index l, int shift) const {
    constexpr R margin = 2;
    const int own = shift - fit.side_exponent(b, l);
    const R basic = crew_norm(crew, 0, fit.rank(b), [&](Index j) { return fit.unscaled(b, j, l).value(own); });
    return column_norm(crew, shortest.member(b).column(l), 0) <= margin * basic;
  }

  /// ‖b‖ and √Σ‖aⱼ‖²·|xⱼ|², for the scaled problem.
  struct Bulk {
    R side;
    R basic;
    R shortest;
    R lost;  ///< The same for the shortest x and what was cut off the columns.
  };

  template <class Crew>
  [[nodiscard]] VERLA_INLINE Bulk weigh(const Crew& crew, Index b, Index l, int shift) const {
    const auto term = [&](Index j, Ranged<T> y) {
      const R weight = times_power_of_two(fit.weights.member(b)[j], fit.lift(b));
      return weight > 0 ? y.value() / weight : T{};
    };
    return {times_power_of_two(column_norm(crew, fit.ab.member(b).column(x.rows + l), 0), -fit.lift(b)),
            crew_norm(crew, 0, x.rows, [&](Index j) { return term(j, fit.solution.member(b)(j, l)); }),
            crew_norm(crew, 0, x.rows, [&](Index i) { return term(variable(b, i), shortest_entry(b, i, l, shift)); }),
            crew_norm(crew, 0, x.rows, [&](Index i) {
              return term(variable(b, i), shortest_entry(b, i, l, shift)) * std::sqrt(fit.loss(b, variable(b, i)));
            })};
  }

  /// The shortest x may get a small column's effect from the difference of two large ones. If the terms of A·x then
  /// cancel much more than the basic solution's, and so much that their rounding shows in b, it is no minimiser at all.
  /// Nor is it if it is so large that what was cut off the dependent columns shows.
  template <class Crew>
  [[nodiscard]] VERLA_INLINE bool survives_rounding(const Crew& crew, Index b, Index l, int shift,
                                                    const Bulk& bulk) const {
    constexpr R tolerated_growth = 1.5;
    constexpr R unnoticed_share = 0x1p-7;
    const R unnoticed = unnoticed_share * bulk.side;
    if (bulk.shortest <= greater(tolerated_growth * bulk.basic, unnoticed / fit.rule.rounding) &&
        bulk.lost <= 2 * greater(epsilon<R> * bulk.basic, unnoticed))
      return true;
    bool survives = fit.routes[b] == Route::weighted;
    for (Index i = 0; i < x.rows && survives; ++i) {
      const Ranged<R> felt = fit.felt_size(crew, b, variable(b, i), l) * shortest_entry(b, i, l, shift).size();
      survives = felt.exponent < RankRule<R>::most_growth;
    }
    return survives;
  }

  /// Replaces the basic solution. An equation of R that the shortest x misses by more than rounding, because a term of
  /// its constraint was lost beside others, is solved again.
  template <class Crew>
  VERLA_INLINE void take_shortest(const Crew& crew, Index b, Index l, int shift, const Bulk& bulk) const {
    const bool weighted = fit.routes[b] == Route::weighted;
    const Ranged<R> whole = ranged(bulk.side + bulk.shortest, fit.lift(b));
    const MatrixView<T> r = fit.ab.member(b);
    const VectorView<Ranged<T>> y = fit.solution.member(b).column(l);
    crew.sync();  // all have read the basic solution
    for (Index i = crew.lane(); i < y.size; i += Crew::width) y[variable(b, i)] = shortest_entry(b, i, l, shift);
    for (Index i = fit.rank(b) - 1; i >= 0; --i) {
      crew.sync();
      const RangedSum<T> known = known_terms(crew, r, y, i, y.size);
      if (crew.lane() != 0) continue;
      const Ranged<T> target = ranged(r(i, y.size + l));
      const Ranged<T> rest = target - known.total();
      const Ranged<R> miss = (rest - ranged(r(i, i)) * y[i]).size();
      const bool met = ratio(miss, whole) <= 2 * fit.rule.rounding &&
                       (!weighted || ratio(miss, target.size() + known.total_bulk()) <= RankRule<R>::clear_share);
      if (!met) y[i] = rest / ranged(r(i, i));
    }
    crew.sync();
  }
};

}  // namespace verla::detail
