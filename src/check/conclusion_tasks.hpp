// The report of a factorization, from what its check has measured. A task owns a matrix. "Squares" are what SumSquares
// wrote.
#pragma once

#include "numerics/reflector.hpp"
#include "numerics/scaling.hpp"
#include "numerics/verdict.hpp"
#include "runtime/task.hpp"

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
  VectorView<const R> disorder = {};          ///< From InspectPivotOrder.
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
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;

 private:
  /// As for one probe, whatever their number.
  template <class Crew>
  [[nodiscard]] VERLA_INLINE Measurement<R> measure(const Crew& crew, Index b, R cols) const;
};

}  // namespace verla::detail
