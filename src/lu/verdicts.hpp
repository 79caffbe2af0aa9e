// The limits that all routes of the LU family share, and the reports that follow from what they measure.
#pragma once

#include "lu/call.hpp"
#include "numerics/gaussian.hpp"
#include "numerics/lanewise.hpp"
#include "numerics/ranged.hpp"

namespace verla::detail {

/// Partial pivoting is given up if ‖U‖² exceeds this many times rows·‖A‖². Gaussian, orthogonal, Fourier and Hadamard
/// matrices stay under 0.5, and up to order 4 no matrix reaches it.
inline constexpr int most_squared_growth = 16;
inline constexpr int order_without_growth = 4;

/// Scales of rows, or of columns, that differ by more than 2 to this power call for lu/scales.hpp.
inline constexpr int most_ordinary_spread = 8;

/// A matrix that is factored as it stands is scaled up to 1, or down to 2 to this power, which leaves room for growth.
template <class R>
inline constexpr int highest_factored_exponent = exponent_bias<R> - 26;

/// A scaled right side up to 2 to this power has a solution in range, unless the matrix is singular.
template <class R>
inline constexpr int highest_side_exponent = exponent_bias<R> - fraction_bits<R> - 16;

/// Of either sign and from 1 to 2, with no pattern that a null vector could be orthogonal to.
template <class R>
VERLA_INLINE R irregular_number(Index i) {
  const auto bits = static_cast<std::uint32_t>(scramble(static_cast<std::uint64_t>(i)));
  return same_bits<float>((bits & 0x807fffffU) | 0x3f800000U);
}

/// What a column's residual is multiplied by to give its backward error, ‖r‖ / (‖Ã‖·‖y‖ + ‖b̃‖), in two steps.
template <class V>
struct ErrorWeight {
  V first;
  V second;

  VERLA_INLINE ErrorWeight(V matrix, V solution, V side) : first(unit_factor(larger(solution, side))) {
    const V bound = matrix * (solution * first) + side * first;
    second = 1 / choose(bound == 0, in_all_lanes<V>(1), bound);
  }

  template <class T>
  [[nodiscard]] VERLA_INLINE T apply(T x) const {
    return (x * first) * second;
  }
};

template <class R>
struct SolveFindings {
  Index zero_pivot;  ///< The first, or −1.
  R condition;       ///< ‖Ã‖·‖Ã⁻¹‖
  R error;           ///< The largest backward error of a column.
  bool fits;         ///< No column of x overflowed, or underflowed to zero as a whole.
};

template <class R>
VERLA_INLINE Report judge_solution(const SolveFindings<R>& found, R limit, R least_rcond, bool check) {
  if (found.zero_pivot >= 0) return {Status::singular, NAN, NAN, static_cast<std::int32_t>(found.zero_pivot), 0};
  const R rcond = found.condition <= largest_finite<R> ? lesser(R{1}, 1 / found.condition) : R{0};
  const bool wrong = check && !(found.error <= limit && found.condition != 0);
  // The solution for a nearly singular matrix may overflow, and then its error is unknown.
  const bool excused = rcond < epsilon<R> && !is_finite(found.error);
  const Status status = wrong && !excused     ? Status::check_failed
                        : rcond < least_rcond ? Status::singular
                        : !found.fits         ? Status::out_of_range
                        : wrong               ? Status::check_failed
                        : check               ? Status::ok
                                              : Status::unchecked;
  return {status, check ? static_cast<float>(found.error) : NAN, NAN, -1, static_cast<float>(rcond)};
}

/// From the relative error of P·A − L·U.
template <class R>
VERLA_INLINE Report judge_factors(R error, R limit, Index zero_pivot, bool fits, bool check) {
  const Status status = check && !(error <= limit) ? Status::check_failed
                        : !fits                    ? Status::out_of_range
                        : check                    ? Status::ok
                                                   : Status::unchecked;
  return {status, check ? static_cast<float>(error) : NAN, NAN,
          status == Status::ok || status == Status::unchecked ? static_cast<std::int32_t>(zero_pivot) : -1};
}

/// Writes the determinant, or with a place for its logarithm, its sign. Returns whether it fits.
template <class T>
VERLA_INLINE bool write_determinant(Ranged<T> product, T& value, Real<T>* logarithm) {
  using R = Real<T>;
  const bool zero = magnitude(product.fraction) == 0;
  if (logarithm == nullptr) {
    value = product.value();
    return zero || (is_finite(value) && magnitude(value) > 0);
  }
  constexpr R log_of_two = 0.693147180559945309;
  const R modulus = plain_modulus(product.fraction);
  value = zero ? T{} : product.fraction / modulus;
  if constexpr (sizeof(R) == 4) {
    *logarithm = ::logf(modulus) + static_cast<R>(product.exponent) * log_of_two;
  } else {
    *logarithm = ::log(modulus) + static_cast<R>(product.exponent) * log_of_two;
  }
  return is_finite(value);
}

}  // namespace verla::detail
