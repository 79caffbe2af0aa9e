// The routines of the QR family. verla/qr.hpp says what each does.
#pragma once

#include "routine/pieces.hpp"
#include "verla/operand.hpp"

namespace verla::detail {

extern const Routine factor_qr_routine;
extern const Routine pivoted_qr_routine;
extern const Routine check_qr_routine;
extern const Routine geqrf_routine;
extern const Routine geqp3_routine;
extern const Routine ungqr_routine;
extern const Routine unmqr_routine;

/// The columns of Q and the rows of R, for factors that are complete or not.
inline Index inner_size(Index rows, Index cols, bool complete) { return complete ? rows : lesser(rows, cols); }

/// Q has min(m, n) or m columns, or none, and R has the rows that go with that.
inline void validate_factors(const Request& request) {
  const Index rows = request.rows("a");
  const Index inner = inner_size(rows, request.cols("a"), request.cols("q") == rows);
  if (request.cols("q") != 0 || request.routine->kind == Kind::judge) request.expect_shape("q", rows, inner);
  request.expect_shape("r", inner, request.cols("a"));
}

}  // namespace verla::detail
