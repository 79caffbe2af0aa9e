// Loops over rows that a crew shares, for bodies too long to unroll as share_out does.
#pragma once

#include "runtime/task.hpp"

namespace verla::detail {

template <class Crew, class Visit>
VERLA_INLINE void for_own_rows(const Crew& crew, Index begin, Index end, Visit visit) {
  for (Index i = begin + crew.lane(); i < end; i += Crew::width) visit(i);
}

/// The first row below `end` that `is_found`, or else `end`, for the whole crew.
template <class Crew, class Test>
VERLA_INLINE Index first_row_where(const Crew& crew, Index end, Test is_found) {
  Index first = end;
  for (Index i = crew.lane(); i < first; i += Crew::width) {
    if (is_found(i)) first = i;
  }
  return crew.reduce(first, [](Index x, Index y) { return lesser(x, y); });
}

/// The greatest of `least` and value(i), for the whole crew.
template <class Crew, class N, class Value>
VERLA_INLINE N greatest_of_rows(const Crew& crew, Index end, N least, Value value) {
  for_own_rows(crew, 0, end, [&](Index i) { least = greater(least, value(i)); });
  return crew.reduce(least, [](N x, N y) { return greater(x, y); });
}

/// The largest `magnitude` of entry(i), NaN before all, for the whole crew.
template <class Crew, class Entry>
VERLA_INLINE auto largest_of_rows(const Crew& crew, Index end, Entry entry) {
  using R = Real<decltype(entry(end))>;
  R largest = 0;
  for_own_rows(crew, 0, end, [&](Index i) { largest = greater_magnitude(largest, magnitude(entry(i))); });
  return crew.reduce(largest, [](R x, R y) { return greater_magnitude(x, y); });
}

/// A plain sum, for the whole crew: the norms of a check need only their leading digits.
template <class Crew, class Term>
VERLA_INLINE auto sum_of_rows(const Crew& crew, Index end, Term term) {
  using R = decltype(term(end));
  R sum{};
  for_own_rows(crew, 0, end, [&](Index i) { sum += term(i); });
  return crew.reduce(sum, [](R x, R y) { return x + y; });
}

}  // namespace verla::detail
