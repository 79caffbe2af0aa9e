// The routines of the Hermitian eigenproblem. verla/eigen.hpp says what each does.
#pragma once

#include <algorithm>
#include <vector>

#include "routine/request.hpp"
#include "verla/eigen.hpp"

namespace verla::detail {

/// `v` has a column for each of `w`, or none. Without the option `first`, `w` is the whole spectrum. With `low` and
/// `high` it is too, but only the columns of `v` whose eigenvalues are between them are written, and the call waits.
extern const Routine heevd_routine;
extern const Routine check_eigh_routine;

/// Where the eigenvalues of an interval are among all. If there are none, last = first − 1.
template <class R>
IndexRange range_of(ValueInterval interval, const std::vector<R>& values) {
  const auto up_to = [&](double end) { return std::ranges::count_if(values, [&](R value) { return value <= end; }); };
  return {up_to(interval.low), up_to(interval.high) - 1};
}

}  // namespace verla::detail
