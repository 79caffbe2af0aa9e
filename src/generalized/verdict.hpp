// The report of a generalized eigenproblem, by one rule for every route. All of it is about the scaled pair.
//
// The check compares Vᴴ·A·V with Λ and Vᴴ·B·V with I, each entry over the lengths of its two vectors and the first
// also over ‖A‖ + |λ|·‖B‖. That is the backward error of each pair as its eigenvalue feels it, so an error that is
// small only beside the largest eigenvalue shows. The same lengths tell the condition: ‖vⱼ‖⁻² is a Rayleigh quotient of
// B, and a rounding error in B moves λⱼ by ε·‖vⱼ‖² of itself. See Davies, Higham and Tisseur (2001).
#pragma once

#include "numerics/verdict.hpp"
#include "runtime/crew.hpp"

namespace verla::detail {

/// As verla::Pencil.
enum class PencilKind : std::uint8_t { a_over_b = 1, a_times_b, b_times_a };

/// What is known of a pair before its eigenproblem is solved. Zero bytes mean that nothing is.
struct Admission {
  Status status;
  std::int32_t index;
  std::int32_t rank;

  [[nodiscard]] VERLA_INLINE Index rank_within(Index n) const { return greater<Index>(0, lesser<Index>(rank, n)); }
};

/// Of the pairs that are kept. Lengths are squared.
template <class R>
struct Spread {
  R shortest = 1;
  R longest = 0;
  R longest_low = 0;  ///< In the lower half of the spectrum.
  R value_squares = 0;
  R largest_value = 0;
  bool ascends = true;

  template <class Crew>
  VERLA_INLINE Spread(const Crew& crew, Index rank, VectorView<const R> values, VectorView<const R> lengths) {
    R inverse = 0;
    int descents = 0;
    for (int j = crew.lane(); j < static_cast<int>(rank); j += Crew::width) {
      const R length = magnitude(lengths[j]);
      inverse = greater_magnitude(inverse, magnitude(1 / length));
      longest = greater_magnitude(longest, length);
      longest_low = greater_magnitude(longest_low, 2 * j < rank ? length : R{0});
      value_squares += values[j] * values[j];
      largest_value = greater_magnitude(largest_value, magnitude(values[j]));
      descents += j > 0 && !(values[j - 1] <= values[j]) ? 1 : 0;
    }
    const auto most = [&](R x) { return crew.reduce(x, [](R p, R q) { return greater_magnitude(p, q); }); };
    const auto total = [&](auto x) { return crew.reduce(x, [](auto p, auto q) { return p + q; }); };
    shortest = 1 / most(inverse);
    longest = most(longest);
    longest_low = most(longest_low);
    value_squares = total(value_squares);
    largest_value = most(largest_value);
    ascends = total(descents) == 0;
  }
};

template <class R>
class PencilJudge {
 public:
  VERLA_INLINE PencilJudge(PencilKind kind, const Spread<R>& spread)
      : kind_(kind),
        spread_(spread),
        b_reach_(greater(R{1}, kind == PencilKind::b_times_a ? spread.longest : 1 / spread.shortest)) {}

  /// For the check: the squares of the Frobenius norms.
  VERLA_INLINE void take_norms(R a_squares, R b_squares) {
    a_norm_ = std::sqrt(a_squares < 1 ? R{1} : a_squares);
    b_norm_ = std::sqrt(b_squares);
  }

  /// What the error in a row of Vᴴ·A·V, or of its like for the products, is held against.
  [[nodiscard]] VERLA_INLINE R scale_of(R value) const {
    if (kind_ == PencilKind::a_over_b) return a_norm_ + magnitude(value) * b_norm_;
    return a_norm_ * b_norm_ * (kind_ == PencilKind::a_times_b ? b_reach_ : R{1});
  }

  /// The report with the check off, given that of the standard problem and the exponent s of the scaling.
  [[nodiscard]] VERLA_INLINE Report unmeasured(const Admission& admitted, Status standard, int exponent) const {
    if (admitted.status != Status::ok) return {admitted.status, NAN, NAN, admitted.index};
    if (standard == Status::non_finite_input || standard == Status::out_of_range)  // the reduction overflowed
      return {Status::singular, NAN, NAN, -1, 0};
    if (!succeeded(standard)) return {standard, NAN, NAN};
    const bool inverts = kind_ != PencilKind::b_times_a;
    const R rcond = admitted.rank == 0 ? R{1} : (inverts ? 1 / spread_.longest : spread_.shortest) / b_reach_;
    const bool uncertain = kind_ == PencilKind::a_over_b && epsilon<R> * spread_.longest_low > low_tolerance;
    const Status status = !(rcond >= 0)                                                    ? Status::check_failed
                          : uncertain || (inverts && rcond < epsilon<R>)                   ? Status::singular
                          : is_finite(times_power_of_two(spread_.largest_value, exponent)) ? Status::unchecked
                                                                                           : Status::out_of_range;
    return {status, NAN, NAN, -1, static_cast<float>(rcond)};
  }

  /// Adds the check's findings: the sums of the squares of the weighted errors.
  ///
  /// The standard problem is solved to ε times its largest eigenvalue. So much is no fault, but beyond a quarter of the
  /// digits it is no answer either.
  [[nodiscard]] VERLA_INLINE Report measured(Report report, Index n, R residual_squares, R metric_squares) const {
    if (report.status != Status::unchecked) return report;
    const R residual = std::sqrt(residual_squares);
    const R orthogonality = metric_squares == 0 ? R{0} : std::sqrt(metric_squares) / b_norm_;
    const R limit = error_limit<R>(n);
    const R growth =
        kind_ == PencilKind::a_over_b ? greater(R{1}, std::sqrt(spread_.value_squares) * b_reach_ / a_norm_) : R{1};
    const bool sound = spread_.ascends && is_finite(a_norm_ + b_norm_);
    report.status = !(sound && orthogonality <= limit && residual <= limit * growth) ? Status::check_failed
                    : residual <= limit * most_growth                                ? Status::ok
                                                                                     : Status::singular;
    report.residual = static_cast<float>(residual);
    report.orthogonality = static_cast<float>(orthogonality);
    return report;
  }

 private:
  static constexpr R low_tolerance = sizeof(R) == 4 ? 0x1p-9 : 0x1p-21;  // two fifths of the digits are left
  static constexpr R most_growth = sizeof(R) == 4 ? 54 : 8192;           // 1/∜ε

  PencilKind kind_;
  Spread<R> spread_;
  R a_norm_ = 0;
  R b_norm_ = 0;
  R b_reach_;  // at most ‖B‖₂
};

/// The eigenvalues from number `first` on, as the caller gets them.
template <class Crew, class R>
VERLA_INLINE void deliver_values(const Crew& crew, VectorView<const R> scaled, int exponent, Index rank, Index first,
                                 bool good, VectorView<R> to) {
  for_own_rows(crew, 0, to.size, [&](Index j) {
    to[j] = !good              ? not_a_number<R>()
            : first + j < rank ? times_power_of_two(scaled[first + j], exponent)
                               : R{INFINITY};
  });
}

}  // namespace verla::detail
