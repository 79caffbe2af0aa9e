// The report of least squares. With r = b − A·x, and t = √Σ‖aⱼ‖²·|xⱼ|² for the size of the terms of A·x:
//
//   the rank is not too high    A·z is no rounding error, for the weak witness. That bounds t, too.
//   the rank is not too low     A·z is negligible, for the null witness.
//   x minimises the residual    |aⱼᴴ·r| is a rounding error of ‖aⱼ‖·(‖b‖ + t), for every column.
//   no simpler x does better    ‖r‖ is no more than what the kept columns leave of b. Fewer columns leave more.
//   x is the shortest           It is orthogonal to the plain null witness, unless it had to stay basic.
#pragma once

#include "check/conclusion_tasks.hpp"
#include "lstsq/evidence_tasks.hpp"

namespace verla::detail {

/// The error that a row of the weighted route may have, as a share of its size. In single precision that is twice what
/// a dropped column may leave in it, and in double half of the digits.
template <class R>
inline constexpr R row_limit = sizeof(R) == 4 ? 32 * RankRule<R>::clear_share : 0x1p-26;

template <class T>
struct FitEvidence {
  using R = Real<T>;

  Operands<T> operands;
  MatrixView<const R> column_squares;  ///< Of the scaled A.
  MatrixView<const T> gradient;        ///< The scaled Aᴴ times the shifted residuals.
  VectorView<const Testimony<R>> testimony;
  // What MeasureRuns wrote:
  MatrixView<const R> left_over;  ///< of Qᴴ·B beyond the rank, scaled and lifted,
  MatrixView<const R> sides;      ///< and shifted, of B,
  MatrixView<const R> residuals;  ///< of the residuals,
  MatrixView<const R> excess;     ///< and of what MeasureExcess leaves of them.
};

/// A task owns a matrix. It also writes the rank and the residual norms.
template <class T>
struct ConcludeLeastSquares {
  using R = Real<T>;
  static constexpr bool long_tasks = true;

  Outcome<R> outcome;
  Fit<T> fit;
  FitEvidence<T> seen;
  VectorView<R> column_norms;  ///< Workspace.
  VectorView<Index> stored_ranks;
  VectorView<R> residual_norms;

  [[nodiscard]] VERLA_INLINE TaskGrid grid() const {
    return {1, outcome.count, greater(fit.cols(), seen.residuals.rows)};
  }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index /*item*/) const {
    Report report = outcome.early(b);
    if (report.status == Status::not_run) report = judge_fit(crew, b);
    for (Index l = 0; l < fit.sides(); ++l) {
      const R norm = times_power_of_two(norm_of(crew, seen.residuals, b, l), -seen.operands.shifts.member(b)[l]);
      if (succeeded(report.status) && !is_finite(norm)) report.status = Status::out_of_range;
      if (crew.lane() == 0) residual_norms.member(b)[l] = norm;
    }
    if (crew.lane() != 0) return;
    stored_ranks.member(b)[0] = succeeded(report.status) ? fit.ranks[b] : -1;
    outcome.reports[b] = report;
  }

 private:
  struct Verdict {
    bool right;
    R figure;
  };

  template <class Crew>
  VERLA_INLINE static R norm_of(const Crew& crew, const MatrixView<const R>& runs, Index b, Index l) {
    return column_norm(crew, runs.member(b).column(l), 0);
  }

  [[nodiscard]] VERLA_INLINE R limit() const { return fit_limit<R>(fit.ab.rows, fit.cols()); }

  /// The share of its norm by which a dropped column may have been changed.
  [[nodiscard]] VERLA_INLINE R cut(Index b) const {
    const Index rank = fit.rank(b);
    if (rank == fit.cols()) return 0;
    const Index rows_dropped = lesser(fit.ab.rows, fit.cols()) - rank;
    if (fit.rule.given)
      return greater(fit.rule.share * std::sqrt(static_cast<R>(rows_dropped)),
                     lesser(fit.rule.share, RankRule<R>::longest_combination * fit.rule.rounding));
    return fit.rule.share * lesser(RankRule<R>::longest_combination, 1 + std::sqrt(static_cast<R>(rank)));
  }

  /// Whether each row must be right on its own. A caller's rcond may cut off light rows altogether.
  [[nodiscard]] VERLA_INLINE bool goes_by_rows(Index b) const {
    return fit.routes[b] == Route::weighted && (!fit.rule.given || fit.rank(b) == fit.cols());
  }

  template <class Crew>
  [[nodiscard]] VERLA_INLINE Report judge_fit(const Crew& crew, Index b) const {
    bool right = measure_columns(crew, b) && fit.ranks[b] == fit.rank(b);
    const Verdict rank = judge_rank(crew, b);
    R slope = 0;
    R tilt = 0;
    for (Index l = 0; l < fit.sides(); ++l) {
      const Verdict residual = judge_residual(crew, b, l);
      right = right && residual.right;
      slope = greater_magnitude(slope, residual.figure);
      tilt = greater_magnitude(tilt, null_cosine(crew, b, l));
    }
    // Rounding errors turn the null space by ε over the least singular value, and the scales of the columns stretch
    // that. It is allowed, up to a point.
    constexpr R most_tilt = 0.125;
    const R orthogonality = tilt * greater(limit() / most_tilt, lesser(rank.figure, R{1}) * evenness(crew, b));
    right = right && rank.right && orthogonality <= limit();
    return {right ? Status::ok : Status::check_failed, static_cast<float>(slope), static_cast<float>(orthogonality)};
  }

  /// Writes `column_norms`, and says whether they are those of scaled columns.
  template <class Crew>
  [[nodiscard]] VERLA_INLINE bool measure_columns(const Crew& crew, Index b) const {
    const R unsound = crew_largest(crew, 0, fit.cols(), [&](Index j) {
      const R squares = column_total(seen.column_squares, b, j);
      const bool scaled = 1 <= squares && squares <= 8 * static_cast<R>(fit.ab.rows);
      column_norms.member(b)[j] = std::sqrt(squares);
      return (fit.column_largest.member(b)[j] > 0 ? scaled : squares == 0) ? R{0} : R{1};
    });
    crew.sync();
    return unsound == 0;
  }

  /// √Σ‖aⱼ‖²·|zⱼ|² for a witness.
  template <class Crew>
  [[nodiscard]] VERLA_INLINE R length_of(const Crew& crew, Index b, Index which) const {
    return std::sqrt(crew_sum(crew, 0, fit.cols(), [&](Index j) {
      return squared_modulus(seen.operands.witnesses.member(b)(j, which) * column_norms.member(b)[j]);
    }));
  }

  /// The figure is an upper bound on the least singular value of the kept columns, once they have norm 1.
  template <class Crew>
  [[nodiscard]] VERLA_INLINE Verdict judge_rank(const Crew& crew, Index b) const {
    const VectorView<const Testimony<R>> runs = seen.testimony.member(b);
    const R weak = std::sqrt(crew_sum(crew, 0, runs.size, [&](Index run) { return runs[run].weak_squares; }));
    const R null = std::sqrt(crew_sum(crew, 0, runs.size, [&](Index run) { return runs[run].null_squares; }));
    const R weak_share = crew_largest(crew, 0, runs.size, [&](Index run) { return runs[run].weak_share; });
    const R null_share = crew_largest(crew, 0, runs.size, [&](Index run) { return runs[run].null_share; });
    const R weak_length = length_of(crew, b, 0);
    const R null_length = length_of(crew, b, 1);

    const Index rank = fit.rank(b);
    const R sigma = rank == 0 ? 1 : weak / weak_length;
    // A caller's rcond and the blocked route's claim are shares of one column, and the witness spreads over all.
    const R spread = std::sqrt(static_cast<R>(rank + 1));
    const R claimed = fit.routes[b] == Route::blocked ? RankRule<R>::plain_share / spread : R{0};
    const R least = greater(claimed, fit.rule.given ? fit.rule.share / spread : fit.rule.share) / 2;
    const bool independent = sigma >= least || (fit.routes[b] == Route::weighted && weak_share >= least);
    const bool spanning =
        null <= (2 * cut(b) + 4 * fit.rule.rounding) * null_length && (!goes_by_rows(b) || null_share <= row_limit<R>);
    return {independent && spanning, sigma};
  }

  template <class Crew>
  [[nodiscard]] VERLA_INLINE Verdict judge_residual(const Crew& crew, Index b, Index l) const {
    const VectorView<R> norms = column_norms.member(b);
    const int shift = seen.operands.shifts.member(b)[l];
    const R side = norm_of(crew, seen.sides, b, l);
    const R residual = norm_of(crew, seen.residuals, b, l);
    const R least =
        times_power_of_two(norm_of(crew, seen.left_over, b, l), fit.side_exponent(b, l) - fit.lift(b) + shift);
    const R terms = crew_norm(crew, 0, norms.size, [&](Index j) {
      return times_power_of_two(seen.operands.x.member(b)(j, l), scale_exponent(fit.column_largest.member(b)[j])) *
             norms[j];
    });
    const R steepest = crew_largest(
        crew, 0, norms.size, [&](Index j) { return seen.gradient.member(b)(j, l) / (norms[j] > 0 ? norms[j] : R{1}); });
    const R slope = steepest == 0 ? R{0} : steepest / (side + terms);
    const R truncation = cut(b) * (1 + std::sqrt(static_cast<R>(norms.size - fit.rank(b))));

    // However large x is, its rounding may cost no more than half of b, and must leave it about as good as zero.
    const bool weighted = fit.routes[b] == Route::weighted;
    const R granted = limit() * side + (fit.rule.given ? truncation * terms : R{0});
    const R rounding = (limit() + truncation) * terms;
    bool right = weighted ? residual <= least + granted + rounding
                          : residual <= lesser(least + lesser(rounding, side / 2), side + side / 64) + granted;
    if (goes_by_rows(b) && fit.rank(b) == lesser(fit.ab.rows, norms.size))
      right = norm_of(crew, seen.excess, b, l) <= least * (1 + row_limit<R>) && right;
    const bool sound = agrees_with_survey(side, fit.side_largest.member(b)[l]) && is_finite(side + terms);
    return {sound && right && slope <= limit() + truncation, slope};
  }

  /// The scale of the smallest column over that of the largest.
  template <class Crew>
  [[nodiscard]] VERLA_INLINE R evenness(const Crew& crew, Index b) const {
    const R largest = outcome.surveys[b].largest;
    return 1 / greater(R{1}, crew_largest(crew, 0, fit.cols(), [&](Index j) {
                         const R own = fit.column_largest.member(b)[j];
                         return own > 0 ? largest / own : R{0};
                       }));
  }

  /// The cosine of the angle between a solution and the plain null witness.
  template <class Crew>
  [[nodiscard]] VERLA_INLINE R null_cosine(const Crew& crew, Index b, Index l) const {
    if (fit.rank(b) == fit.cols() || fit.basic.member(b)[l] != 0) return 0;
    const VectorView<T> x = seen.operands.x.member(b).column(l);
    const auto null = [&](Index j) { return fit.unscaled(b, j, fit.column_of(Witness::plain_null)); };
    const int z_exponent = largest_exponent(crew, x.size, [&](Index j) { return null(j).exponent; });
    const Scaling<R> scaling(crew_largest(crew, 0, x.size, [&](Index j) { return x[j]; }));
    const auto z = [&](Index j) { return null(j).value(-z_exponent); };
    const auto y = [&](Index j) { return scaling.apply(x[fit.original(b, j)]); };
    const R along = magnitude(crew_sum(crew, 0, x.size, [&](Index j) { return conjugate(z(j)) * y(j); }));
    const R z_norm = crew_norm(crew, 0, x.size, z);
    const R y_norm = crew_norm(crew, 0, x.size, y);
    return along == 0 ? R{0} : along / (z_norm * y_norm);
  }
};

}  // namespace verla::detail
