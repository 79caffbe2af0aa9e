// What Verla says about each matrix that it was given.
#pragma once

#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

#include "verla/scalar.hpp"

namespace verla {

enum class Status : std::int32_t {  // NOLINT(performance-enum-size): reports are read as arrays of 32-bit words
  not_run,                          ///< The work never ran. Every report starts like this.
  ok,                               ///< Solved, and the check passed.
  recovered,                        ///< Failed once; solved again by another route, and that check passed.
  unchecked,                        ///< Solved with the check turned off.
  non_finite_input,                 ///< NaN or Inf in the part of the input that is read.
  not_hermitian,                    ///< No triangle was named, and the two disagree.
  out_of_range,                     ///< The answer does not fit in the type.
  not_converged,                    ///< An iteration reached its bound.
  check_failed,                     ///< The answer is wrong.
  not_positive_definite,            ///< A pivot of Cholesky's method is not positive. The report's index names it.
  singular,                         ///< No digit of a solution is certain. See the report's rcond.
  defective,                        ///< The eigenvectors are no basis, to working precision.
};

/// Whether the outputs hold an answer. If not, they hold NaN.
constexpr bool succeeded(Status status) {
  return status == Status::ok || status == Status::recovered || status == Status::unchecked;
}

/// The enumerator's own name, such as "non_finite_input".
VERLA_API std::string_view to_string(Status status);

/// The verdict on one matrix. A figure that was not measured is NaN.
struct Report {
  Status status = Status::not_run;
  float residual = 0;                                     ///< Backward error, relative to the norm of the matrix.
  float orthogonality = 0;                                ///< Loss of orthogonality of the computed basis.
  std::int32_t index = -1;                                ///< The pivot at which a factorization failed, from 0; or −1.
  float rcond = std::numeric_limits<float>::quiet_NaN();  ///< Of a linear system: its reciprocal condition.
};

/// The verdict on a batch: its worst status, its largest errors, its least rcond, and each member's own report.
struct BatchReport : Report {
  std::vector<Report> members;
};

/// The largest residual and loss of orthogonality that the check accepts for a matrix with this many rows.
template <Scalar T>
VERLA_API double check_limit(Index rows);

/// Seeds the check's probe vectors unless the caller chooses another seed.
inline constexpr std::uint64_t default_seed = 0x5645524c41;  // "VERLA"

}  // namespace verla
