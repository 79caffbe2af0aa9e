// The pivoted QR of least squares, which drops a column as soon as its remainder is mere rounding error.
//
// - A dropped column is zero from there on, so it depends on no later column, not even by a rounding error. The
//   shortest x would take such an error in a large column for a cheap way to produce a small one.
// - The next pivot is the column whose remainder is largest in the caller's scale, and its largest entry is moved to
//   the top (Powell and Reid). Errors then stay in proportion to each row. On the pivoted route, the remainder is
//   first multiplied by its share of the column's norm, so that a column goes before a larger one in which it hides.
// - On the weighted route, each entry has a level: the logarithm of the largest number that went into it. An entry that
//   is rounding error at its level becomes zero, so that what is left of a heavy row cannot outweigh a light one.
#pragma once

#include "lstsq/state.hpp"

namespace verla::detail {

using NoiseLevel = std::int16_t;
inline constexpr int level_bits = 4;

/// About 16·(log₂ x + bias), which is positive, from the leading bits of x ≥ 0.
template <class R>
VERLA_INLINE int level_of(R x) {
  return static_cast<int>(same_bits<Bits<R>>(x) >> (fraction_bits<R> - level_bits));
}

/// H = I − τ·v·vᴴ, with v = factor·2^−exponent times the pivot column. v is not stored, as it may underflow.
template <class T>
struct alignas(sizeof(T)) PendingReflector {
  T tau;
  T factor;
  Real<T> head;  ///< The magnitude that gives the exponent.
};

template <class T>
struct Elimination {
  using R = Real<T>;

  /// The priorities of a column whose remainder is zero, and of one that the caller's rcond bars, but that is still
  /// updated.
  static constexpr R dropped = 0;
  static constexpr R barred = 1;

  Fit<T> fit;
  Route route;  ///< Matrices on other routes are left alone.
  MatrixView<NoiseLevel> levels;
  MatrixView<T> combinations;  ///< R₁⁻¹·R₂ so far, for columns of norm 1.
  VectorView<R> priorities;    ///< A logarithm, or one of those two.
  PendingReflector<T>* reflectors;

  /// See AllSteps.
  [[nodiscard]] VERLA_INLINE bool has_chosen(Index b, Index pivots) const {
    return fit.routes[b] == route && fit.ranks[b] >= pivots;
  }

  /// Sets the priority of column l from its rows from `first` on, or drops it. `length` is that of the combination of
  /// columns of norm 1 that leaves this remainder.
  template <class Crew>
  VERLA_INLINE void appraise(const Crew& crew, Index b, Index l, Index first, R norm, R weight, R length) const {
    constexpr R longest = RankRule<R>::longest_combination;
    const VectorView<T> x = fit.ab.member(b).column(l);
    const R share = norm * weight;
    const R error = length < longest ? fit.rule.rounding * length : fit.rule.rounding * longest;
    bool kept = fit.rule.share == 0 ? norm > 0 : share > (fit.rule.given ? lesser(fit.rule.share, error) : error);
    if (route == Route::weighted && !fit.rule.given && !kept) {
      const VectorView<NoiseLevel> level = levels.member(b).column(l);
      const int clearest = largest_exponent(crew, x.size - first, [&](Index i) {
        return magnitude(x[first + i]) > 0 ? level_of(magnitude(x[first + i])) - level[first + i] : -INT16_MAX;
      });
      kept = clearest > level_of(RankRule<R>::clear_share) - level_of(R{1});
    }
    if (!kept) {
      crew.sync();  // all have read the remainder
      for (Index i = first + crew.lane(); i < x.size; i += Crew::width) x[i] = T{};
    }
    constexpr int offset = 4 * INT16_MAX;  // keeps every priority positive
    const int size = level_of(norm) + fit.column_exponent(b, l) * (1 << level_bits);
    const int purity = route == Route::weighted ? 0 : level_of(share) - level_of(R{1});
    const bool eligible = !fit.rule.given || fit.rule.share == 0 || share > fit.rule.share;
    crew.sync();  // all have read the priority that it had
    if (crew.lane() != 0) return;
    fit.loss(b, l) = kept ? R{0} : share * share;
    priorities.member(b)[l] = !kept ? dropped : eligible ? static_cast<R>(offset + size + purity) : barred;
  }
};

/// A task owns a column of [A B]: it loads it afresh, scaled and lifted.
template <class T>
struct StartElimination {
  using R = Real<T>;
  static constexpr bool long_tasks = true;

  Elimination<T> state;

  [[nodiscard]] VERLA_INLINE TaskGrid grid() const {
    return {state.fit.ab.cols, state.fit.ab.count, state.fit.ab.rows};
  }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index l) const {
    const Fit<T>& fit = state.fit;
    const Index n = fit.cols();
    const VectorView<T> x = fit.ab.member(b).column(l);
    if (fit.routes[b] != state.route) return;
    const VectorView<const T> given = l < n ? fit.given_a.member(b).column(l) : fit.given_b.member(b).column(l - n);
    const R largest = l < n ? fit.column_largest.member(b)[l] : fit.side_largest.member(b)[l - n];
    const int shift = fit.lift(b) - scale_exponent(largest);
    const bool levelled = l < n && fit.routes[b] == Route::weighted;
    for (Index i = crew.lane(); i < x.size; i += Crew::width) {
      x[i] = is_finite(largest) ? times_power_of_two(given[i], shift) : T{};
      if (levelled) state.levels.member(b)(i, l) = static_cast<NoiseLevel>(level_of(magnitude(x[i])));
    }
    if (l >= n) return;
    const R norm = column_norm(crew, x, 0);
    const R weight = norm > 0 ? 1 / norm : 0;
    if (crew.lane() == 0) {
      fit.columns.member(b)[l] = l;
      fit.weights.member(b)[l] = weight;
    }
    crew.sync();  // all can see which column this is
    state.appraise(crew, b, l, 0, norm, weight, 1);
  }
};

/// A task owns a matrix: if a column is eligible, it brings the pivot to (j, j) and makes its reflector.
template <class T>
struct ChooseColumn {
  using R = Real<T>;
  static constexpr bool long_tasks = true;

  Elimination<T> state;
  Index j;

  [[nodiscard]] VERLA_INLINE TaskGrid grid() const {
    return {1, state.fit.ab.count, greater(state.fit.ab.rows, state.fit.ab.cols)};
  }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index /*item*/) const {
    const Fit<T>& fit = state.fit;
    if (fit.routes[b] != state.route || fit.ranks[b] != j) return;
    const VectorView<R> priorities = state.priorities.member(b);
    const Index col = first_largest(crew, j, priorities.size, [&](Index l) { return priorities[l]; });
    if (priorities[col] <= Elimination<T>::barred) return;

    const MatrixView<T> a = fit.ab.member(b);
    const MatrixView<NoiseLevel> levels = state.levels.member(b);
    const MatrixView<T> combinations = state.combinations.member(b);
    const bool weighted = fit.routes[b] == Route::weighted;
    swap_all(crew, a.column(j), a.column(col));
    swap_all(crew, combinations.column(j).slice(0, j), combinations.column(col).slice(0, j));
    if (weighted) swap_all(crew, levels.column(j), levels.column(col));
    if (crew.lane() == 0) {
      swap_entries(priorities, j, col);
      swap_entries(fit.columns.member(b), j, col);
      swap_entries(fit.weights.member(b), j, col);
      fit.ranks[b] = j + 1;
    }

    const Index row = first_largest(crew, j, a.rows, [&](Index i) { return a(i, j); });
    swap_rows(crew, a, row);
    if (weighted) swap_rows(crew, levels, row);

    const R head = magnitude(a(j, j));
    const Scaling<R> scaling(head);
    const Reflector<T> reflector = reflector_of(crew, a.column(j), j, scaling);
    if (crew.lane() != 0) return;
    a(j, j) = make_scalar<T>(scaling.undo(reflector.beta));
    state.reflectors[b] = {reflector.tau, reflector.tail_factor, head};
  }

 private:
  template <class Crew, class Entry>
  VERLA_INLINE void swap_rows(const Crew& crew, MatrixView<Entry> a, Index row) const {
    const MatrixView<Entry> rows = a.columns(j, a.cols - j).transposed();
    swap_all(crew, rows.column(j), rows.column(row));
  }
};

/// A task owns a column of [A B] right of j: it applies Hⱼᴴ, and appraises what remains.
template <class T>
struct EliminateColumn {
  using R = Real<T>;
  static constexpr bool long_tasks = true;

  Elimination<T> state;
  Index j;

  [[nodiscard]] VERLA_INLINE TaskGrid grid() const {
    return {state.fit.ab.cols - j - 1, state.fit.ab.count, state.fit.ab.rows};
  }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const {
    const Fit<T>& fit = state.fit;
    const Index l = j + 1 + item;
    const bool own = l < fit.cols();
    if (fit.routes[b] != state.route || fit.ranks[b] != j + 1) return;
    if (own && state.priorities.member(b)[l] == Elimination<T>::dropped) return;
    const T step = reflect(crew, b, l);
    if (!own) return;
    if (fit.routes[b] == Route::weighted) clear_errors(crew, b, l, step);
    const R length = fit.rule.given ? RankRule<R>::longest_combination : extend_combination(crew, b, l);
    const R norm = column_norm(crew, fit.ab.member(b).column(l), j + 1);
    state.appraise(crew, b, l, j + 1, norm, fit.weights.member(b)[l], length);
  }

 private:
  /// x += step·v. Either v or step/pivot may leave the range, so the update goes by the one that does not.
  template <class Crew>
  VERLA_INLINE T reflect(const Crew& crew, Index b, Index l) const {
    const VectorView<T> x = state.fit.ab.member(b).column(l);
    const VectorView<T> pivot = state.fit.ab.member(b).column(j);
    const PendingReflector<T> reflector = state.reflectors[b];
    const Scaling<R> scaling(reflector.head);
    const auto v = [&](Index i) { return reflector.factor * scaling.apply(pivot[i]); };

    const T top = x[j];
    const T step = -(conjugate(reflector.tau) *
                     (top + crew_sum(crew, j + 1, x.size, [&](Index i) { return conjugate(v(i)) * x[i]; })));
    const T multiplier = scaling.apply(step * reflector.factor);
    const auto store = [&](Index i, T entry) { x[i] = entry; };
    if (is_finite(multiplier) && magnitude(multiplier) >= smallest_normal<R>) {
      share_out(crew, j + 1, x.size, [&](Index i) { return add_product(x[i], multiplier, pivot[i]); }, store);
    } else {
      share_out(crew, j + 1, x.size, [&](Index i) { return add_product(x[i], step, v(i)); }, store);
    }
    crew.sync();  // all have read the top
    if (crew.lane() == 0) x[j] = top + step;
    crew.sync();
    return step;
  }

  /// Raises each level to cover the errors of both factors of step·vᵢ, and zeroes the entries that are mere error.
  template <class Crew>
  VERLA_INLINE void clear_errors(const Crew& crew, Index b, Index l, T step) const {
    const MatrixView<T> a = state.fit.ab.member(b);
    const MatrixView<NoiseLevel> levels = state.levels.member(b);
    const int unit = level_of(magnitude(a(j, j))) + (1 << level_bits) / 2;  // vᵢ is aᵢⱼ over 1 to 2 times β
    const auto v_level = [&](Index i) { return i == j ? 0 : level_of(magnitude(a(i, j))) - unit; };
    const int step_level = level_of(magnitude(step));
    const int inherited = largest_exponent(crew, a.rows - j, [&](Index below) {
      return magnitude(a(j + below, j)) > 0 ? v_level(j + below) + levels(j + below, l) : 0;
    });
    // A pivot that is partly error passes more on, but to zero all of that would change a row by more than rounding.
    constexpr int most_passed_on = 4 << level_bits;
    const int pivot_level =
        unit + (state.fit.column_exponent(b, j) - state.fit.column_exponent(b, l)) * (1 << level_bits);
    const int step_noise = greater(step_level, lesser(inherited, pivot_level + most_passed_on));
    const int highest = level_of(power_of_two<R>(state.fit.lift(b) + 1));  // that of the column's largest entry
    const R share = lesser(state.fit.rule.share, state.fit.rule.rounding);
    const int margin = level_of(2 * share) - level_of(R{1});
    crew.sync();  // all have read the levels
    for (Index i = j + 1 + crew.lane(); i < a.rows && step_level > 0; i += Crew::width) {
      if (magnitude(a(i, j)) == 0) continue;
      const int added = greater(v_level(i) + step_noise, levels(i, j) - unit + step_level);
      const int level = lesser(highest, greater<int>(levels(i, l), added));
      if (share > 0 && level_of(magnitude(a(i, l))) < level + margin) a(i, l) = T{};
      levels(i, l) = static_cast<NoiseLevel>(magnitude(a(i, l)) == 0 ? 0 : level);
    }
    crew.sync();
  }

  /// A step of Gauss and Jordan. Returns the length of the combination that leaves the remainder of column l.
  template <class Crew>
  [[nodiscard]] VERLA_INLINE R extend_combination(const Crew& crew, Index b, Index l) const {
    const MatrixView<T> a = state.fit.ab.member(b);
    const VectorView<R> weights = state.fit.weights.member(b);
    const VectorView<T> own = state.combinations.member(b).column(l);
    const VectorView<T> pivot = state.combinations.member(b).column(j);
    const T last = (a(j, l) * weights[l]) / (real_part(a(j, j)) * weights[j]);
    R squares = 0;
    share_out(
        crew, 0, j, [&](Index i) { return add_product(own[i], -last, pivot[i]); },
        [&](Index i, T entry) {
          own[i] = entry;
          squares += squared_modulus(entry);
        });
    if (crew.lane() == 0) own[j] = last;
    return std::sqrt(1 + squared_modulus(last) + crew.reduce(squares, [](R x, R y) { return x + y; }));
  }
};

}  // namespace verla::detail
