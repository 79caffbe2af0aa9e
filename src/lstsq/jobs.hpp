// The jobs that solve a batch of small problems whole, with no scratch. A is not wide, and no operand is empty.
#pragma once

#include "lstsq/call.hpp"

namespace verla::detail {

/// Solves and checks the members that plainly have full rank, a moderate scale and no rows that would drown. It writes
/// nothing for the others, whose reports stay at `not_run`.
template <class T>
struct SolveOrdinaryFits {
  FitCall<T> call;
};

/// Solves and checks the members whose reports say `not_run`. Only a GPU has it.
template <class T>
struct FinishFits {
  FitCall<T> call;
};

}  // namespace verla::detail
