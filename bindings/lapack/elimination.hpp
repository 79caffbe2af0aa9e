// Elimination and substitution as LAPACK defines them, with no check, for the input that Verla refuses and LAPACK
// takes. NaN, Inf and division by zero spoil only what they reach.
#pragma once

#include "views.hpp"

namespace verla::lapack {

/// Whether Verla gave no answer because of its input, and not for a fault of its own.
inline bool is_refusal(const verla_report& report) {
  return report.verdict == VERLA_NON_FINITE_INPUT || report.verdict == VERLA_OUT_OF_RANGE ||
         report.verdict == VERLA_NOT_POSITIVE_DEFINITE || report.verdict == VERLA_SINGULAR;
}

void exchange_rows(const verla_view& a, Wide i, Wide other);

/// Replaces `a` with L and U, by partial pivoting. The pivots count from 0.
void eliminate(const verla_view& a, Wide* pivots);

enum class Factor : std::uint8_t { lower, unit_lower, upper };

/// Divides `x` from the left by that triangle of `a`, in any form but VERLA_CONJUGATED.
void substitute(const verla_view& a, Factor triangle, verla_form form, const verla_view& x);

}  // namespace verla::lapack
