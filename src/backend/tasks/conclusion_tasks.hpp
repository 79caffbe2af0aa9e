// The reports of QR and least squares. A task owns a matrix. "Squares" are what SumSquares wrote.
#pragma once

#include "backend/tasks/least_squares_tasks.hpp"

namespace verla::detail {

/// The wide sum of term(i, j) over the entries of a matrix of this shape.
template <class Crew, class T, class Term>
VERLA_INLINE auto sum_entries(const Crew& crew, const MatrixView<T>& shape, Term term) {
  return crew_sum(crew, 0, shape.rows * shape.cols, [&](Index at) { return term(at % shape.rows, at / shape.rows); });
}

/// Column j's squares, by one lane.
template <class R>
VERLA_INLINE R column_total(const MatrixView<const R>& squares, Index b, Index j) {
  WideSum<R> sum;
  for (Index run = 0; run < squares.rows; ++run) sum.add(squares.member(b)(run, j));
  return sum.value();
}

template <class Crew, class R>
VERLA_INLINE R total(const Crew& crew, const MatrixView<const R>& squares, Index b) {
  return sum_entries(crew, squares, [&](Index i, Index j) { return squares.member(b)(i, j); });
}

/// Zeros that no job overwrote would otherwise pass for a matrix of zeros, and its perfect factors.
template <class R>
VERLA_INLINE bool agrees_with_survey(R norm, R largest) {
  return (norm > 0) == (largest > 0);
}

/// Reflectors whose unitarity is measured exactly, one by one.
template <class T>
struct ReflectorEvidence {
  using R = Real<T>;

  MatrixView<const R> tail_squares;
  VectorView<const T> tau;
  bool own = true;  ///< Verla made them, so τ = 0 comes with a tail of zeros.

  template <class Crew>
  [[nodiscard]] VERLA_INLINE R defect(const Crew& crew, Index b) const {
    return crew_sum(crew, 0, tau.size, [&](Index j) {
      const R squares = column_total(tail_squares, b, j);
      const T t = tau.member(b)[j];
      return magnitude(t) != 0 ? reflector_defect(t, squares) : own ? squares : R{0};
    });
  }
};

/// What every conclusion starts from.
template <class R>
struct Outcome {
  const Survey<R>* surveys;
  const Survey<R>* outputs;  ///< Their `largest` is infinite if an output overflowed, and NaN if one is NaN.
  Index count;
  bool check;
  Report* reports;
  const Survey<R>* other_inputs = nullptr;  ///< They too must be finite.

  /// The report, if it does not depend on the check; otherwise `not_run`.
  [[nodiscard]] VERLA_INLINE Report early(Index b) const {
    if (other_inputs != nullptr && !is_finite(other_inputs[b].largest)) return judge_unmeasured(other_inputs[b], true);
    const Report report = judge_unmeasured(surveys[b], !(outputs[b].largest > largest_finite<R>));
    if (report.status != Status::unchecked) return report;
    if (!is_finite(outputs[b].largest)) return {Status::check_failed, NAN, NAN};
    return check ? Report{} : report;
  }
};

template <class T>
struct FactorEvidence {
  using R = Real<T>;

  Index rows;                             ///< These set the limit,
  Index basis_cols;                       ///< and these normalise the loss of orthogonality.
  MatrixView<const R> norm_squares;       ///< None for a matrix with orthonormal columns.
  Index rounded_entries;                  ///< Outputs that were rounded in the caller's scale, perhaps to subnormals.
  MatrixView<const T> probes;             ///< X
  MatrixView<const R> residual_squares;   ///< Of the two products with X that should agree.
  MatrixView<const T> basis_probes = {};  ///< Z
  MatrixView<const T> returned = {};      ///< Qᴴ·Q·Z
  ReflectorEvidence<T> reflectors = {};
  MatrixView<const R> other_defects = {};     ///< More squares for the loss of orthogonality.
  const Survey<R>* below_diagonal = nullptr;  ///< Of an R from elsewhere, which must have only zeros there.
};

template <class T>
struct ConcludeFactors {
  using R = Real<T>;
  static constexpr bool long_tasks = true;

  Outcome<R> outcome;
  FactorEvidence<T> seen;

  [[nodiscard]] TaskGrid grid() const {
    return {1, outcome.count, seen.probes.rows * seen.probes.cols + seen.residual_squares.rows * seen.probes.rows};
  }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index /*item*/) const {
    Report report = outcome.early(b);
    if (report.status == Status::not_run) {
      const Index cols = greater(seen.basis_cols, Index{1});
      Survey<R> survey = outcome.surveys[b];
      if (seen.norm_squares.empty()) survey.largest = 1;  // reflectors may all be zero, and Q is still the identity
      const Measurement<R> measured = measure(crew, b, static_cast<R>(cols));
      report = judge(survey, measured, seen.rows, cols, true);
      if (!seen.norm_squares.empty() && !agrees_with_survey(measured.matrix, survey.largest))
        report.status = Status::check_failed;
      if (seen.below_diagonal != nullptr && seen.below_diagonal[b].largest != 0) report.status = Status::check_failed;
    }
    if (crew.lane() == 0) outcome.reports[b] = report;
  }

 private:
  /// As for one probe, whatever their number.
  template <class Crew>
  [[nodiscard]] VERLA_INLINE Measurement<R> measure(const Crew& crew, Index b, R cols) const {
    const auto per = [](R sum, Index number) { return sum / static_cast<R>(greater(number, Index{1})); };
    const auto variance = [&](const MatrixView<const T>& x) {
      const R squares = sum_entries(crew, x, [&](Index i, Index k) { return squared_modulus(x(i, k)); });
      return x.empty() ? R{1} : per(squares, x.rows * x.cols);
    };
    const R drift = sum_entries(crew, seen.returned, [&](Index i, Index k) {
      return squared_modulus(seen.returned.member(b)(i, k) - seen.basis_probes(i, k));
    });
    const R spacing = Scaling<R>(outcome.surveys[b].largest).apply(smallest_normal<R>) * epsilon<R>;
    return {!seen.norm_squares.empty() ? total(crew, seen.norm_squares, b) : static_cast<R>(seen.probes.rows),
            per(total(crew, seen.residual_squares, b), seen.probes.cols),
            per(drift, seen.returned.cols) + seen.reflectors.defect(crew, b) + total(crew, seen.other_defects, b),
            cols * lesser(variance(seen.probes), variance(seen.basis_probes)),
            1,
            2 * spacing * std::sqrt(static_cast<R>(seen.rounded_entries))};
  }
};

/// Also writes the ranks and the residual norms. In the scaled problem, a right-hand side's residual is
/// ‖Aᴴ·r‖ / (‖A‖·(‖b‖ + √Σ ‖aⱼ‖²·|xⱼ|²)), which rounding errors keep near ε however ill-conditioned A is.
template <class T>
struct ConcludeLeastSquares {
  using R = Real<T>;
  static constexpr bool long_tasks = true;

  Outcome<R> outcome;
  Index rows;
  R rcond;
  const Index* ranks;
  MatrixView<const R> column_squares;
  MatrixView<const R> side_squares;
  MatrixView<const R> residual_squares;
  MatrixView<const T> scaled_x;
  MatrixView<const T> gradient;  ///< Aᴴ·r
  ReflectorEvidence<T> reflectors;
  VectorView<const R> side_largest;
  VectorView<Index> stored_ranks;
  VectorView<R> residual_norms;

  [[nodiscard]] TaskGrid grid() const { return {1, outcome.count, scaled_x.rows * scaled_x.cols}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index /*item*/) const {
    Report report = outcome.early(b);
    if (report.status == Status::not_run) report = judge_solution(crew, b);
    const R largest_norm = crew_largest(crew, 0, residual_norms.size, [&](Index l) {
      return residual_norms.member(b)[l] =
                 Scaling<R>(side_largest.member(b)[l]).undo(std::sqrt(column_total(residual_squares, b, l)));
    });
    if (succeeded(report.status) && !is_finite(largest_norm)) report.status = Status::out_of_range;
    if (crew.lane() != 0) return;
    stored_ranks.member(b)[0] = succeeded(report.status) ? ranks[b] : -1;
    outcome.reports[b] = report;
  }

 private:
  template <class Crew>
  [[nodiscard]] VERLA_INLINE Report judge_solution(const Crew& crew, Index b) const {
    const Index n = scaled_x.rows;
    const R norm = std::sqrt(total(crew, column_squares, b));
    R residual = 0;
    bool sound = agrees_with_survey(norm, outcome.surveys[b].largest);
    for (Index l = 0; l < scaled_x.cols; ++l) {
      const R slope =
          std::sqrt(crew_sum(crew, 0, n, [&](Index j) { return squared_modulus(gradient.member(b)(j, l)); }));
      const R terms = crew_sum(crew, 0, n, [&](Index j) {
        return column_total(column_squares, b, j) * squared_modulus(scaled_x.member(b)(j, l));
      });
      const R side = std::sqrt(column_total(side_squares, b, l));
      sound = sound && agrees_with_survey(side, side_largest.member(b)[l]);
      const R size = norm * (side + std::sqrt(terms));
      residual = greater_magnitude(residual, !is_finite(size) ? R{NAN} : slope == 0 ? R{0} : magnitude(slope / size));
    }
    const R orthogonality =
        std::sqrt(reflectors.defect(crew, b) / static_cast<R>(greater(reflectors.tau.size, Index{1})));
    const R limit = error_limit<R>(greater(rows, n));
    // Each column that is taken as dependent was changed by up to rcond of its norm.
    const R truncation = ranks[b] < lesser(rows, n) ? rcond * (1 + std::sqrt(static_cast<R>(n - ranks[b]))) : R{0};
    const bool right = sound && residual <= limit + truncation && orthogonality <= limit;
    return {right ? Status::ok : Status::check_failed, static_cast<float>(residual), static_cast<float>(orthogonality)};
  }
};

}  // namespace verla::detail
