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

/// What a subset names by index, or else all n. It rejects a range that is not among them.
IndexRange range_of(const char* routine, const Subset& subset, Index n);

/// Rejects an interval that is empty, or is for a batch.
void expect_interval(const char* routine, ValueInterval interval, Index n, Index count);

/// Rejects a request whose eigenvalues are not among those of `a`, or whose `v` has other columns than theirs or none.
void expect_spectrum(const Request& request, double first, Index length);

/// Replaces the eigenvalues, and the vectors if there are any, with those of a range.
template <class T>
void keep_range(const Queue& queue, IndexRange range, Vector<Real<T>>& w, Matrix<T>& v) {
  w = Vector<Real<T>>(queue, w.slice(range.first, range.last + 1 - range.first));
  if (v.cols > 0) v = Matrix<T>(queue, v.columns(range.first, w.size));
}

}  // namespace verla::detail
