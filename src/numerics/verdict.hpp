// From measurements to a Report, by one rule for every back end. NaN fails every comparison here.
#pragma once

#include "numerics/scalar.hpp"
#include "verla/report.hpp"

namespace verla::detail {

/// The check multiplies by this many Gaussian vectors. They miss an error of ten times the limit about once in 10⁷.
inline constexpr int probe_count = 8;

/// The limit is this many times √rows·ε. docs/check.md gives the margin on the hard families.
inline constexpr int limit_factor = 30;

template <class R>
VERLA_INLINE R error_limit(Index rows) {
  return limit_factor * std::sqrt(static_cast<R>(rows)) * epsilon<R>;
}

/// ∛ε: the triangles of a Hermitian matrix may differ by this much, which covers a product in TF32.
template <class R>
inline constexpr R tolerated_asymmetry = sizeof(R) == 4 ? 4.9215666e-3 : 6.0554544523933395e-6;

enum class Grading : std::uint8_t {
  even,
  graded,    ///< Some row is far smaller than the matrix,
  arranged,  ///< and the solver has it as tridiagonal/arrangement.hpp describes.
};

/// What is known about one matrix while it is being solved. Starts as zero bytes.
template <class R>
struct Survey {
  R largest;         ///< The largest `magnitude` of an entry that is read; not finite if one is not.
  R asymmetry;       ///< The largest `magnitude` of aᵢⱼ − conj(aⱼᵢ), when both triangles are read.
  R asymmetric_row;  ///< Not zero if that is too much for the size of some row.
  int unconverged;   ///< Not zero if an iteration reached its bound.
  int misplaced;     ///< Not zero if Sturm counts contradict an eigenvalue.
  Grading grading;

  /// `ok` if the input can be solved.
  [[nodiscard]] VERLA_INLINE Status input_status() const {
    if (!is_finite(largest)) return Status::non_finite_input;
    if (asymmetry == 0) return Status::ok;
    return asymmetry / largest <= tolerated_asymmetry<R> && asymmetric_row == 0 ? Status::ok : Status::not_hermitian;
  }
};

/// Squared Frobenius norms, all of the scaled problem. For an exact check, X = I and `probes` = 1.
template <class R>
struct Measurement {
  R matrix;         ///< ‖A‖²
  R residual;       ///< ‖A·X − V·Λ·Vᴴ·X‖²
  R orthogonality;  ///< ‖Vᴴ·V·X − X‖²
  R probe;          ///< ‖X‖²
  int probes;
  R allowance;  ///< An absolute error in A that is no fault: the spacing of subnormal factors that were given to us.
};

/// The report of a matrix that was not measured: one that was refused, or solved with the check off.
template <class R>
VERLA_INLINE Report judge_unmeasured(const Survey<R>& survey, bool in_range) {
  const Status input = survey.input_status();
  const Status status = input != Status::ok       ? input
                        : survey.unconverged != 0 ? Status::not_converged
                        : in_range                ? Status::unchecked
                                                  : Status::out_of_range;
  return {status, NAN, NAN};
}

/// `in_range` says whether the factors are finite once they are scaled back.
template <class R>
VERLA_INLINE Report judge(const Survey<R>& survey, const Measurement<R>& measured, Index rows, Index cols,
                          bool in_range) {
  const Report early = judge_unmeasured(survey, true);
  if (early.status != Status::unchecked) return early;

  const auto probes = static_cast<R>(measured.probes);
  const R norm = std::sqrt(measured.matrix);
  const R error = std::sqrt(measured.residual / probes);
  const R residual = error == 0 ? R{0} : error / norm;
  const R orthogonality = std::sqrt(measured.orthogonality / (probes * static_cast<R>(cols)));
  const R limit = error_limit<R>(rows);

  // The check's own inputs must be real: zero probes, or a survey that never ran, would let anything pass.
  constexpr R least_probe_variance = 1e-4;
  const bool sound = measured.probe >= least_probe_variance * probes * static_cast<R>(cols) && is_finite(norm) &&
                     (survey.largest > 0 || norm == 0);
  const bool right =
      sound && survey.misplaced == 0 && error <= limit * norm + measured.allowance && orthogonality <= limit;
  const Status status = !right ? Status::check_failed : in_range ? Status::ok : Status::out_of_range;
  return {status, static_cast<float>(residual), static_cast<float>(orthogonality)};
}

}  // namespace verla::detail
