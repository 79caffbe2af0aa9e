// Gaussian elimination by one crew, a column at a time, with any rule for the pivots. All is for the first member.
//
// Partial pivoting can double the entries at each step. Rook pivoting cannot, but it exchanges columns too. Where only
// rows may move, weights that change at random break the pattern that such growth needs. See Higham, Accuracy and
// Stability of Numerical Algorithms, chapter 9.
#pragma once

#include "lu/verdicts.hpp"
#include "runtime/crew.hpp"

namespace verla::detail {

enum class PivotRule : std::uint8_t {
  diagonal,  ///< For a positive definite matrix. It stops at a pivot that is not positive.
  partial,
  weighted,  ///< The largest in its column, after each is multiplied by a number from 1 to 2.
  rook,      ///< The largest in both its row and its column.
};

/// The first place, from k on, of the largest entry.
template <class Crew, class T>
VERLA_INLINE Index place_of_largest(const Crew& crew, VectorView<T> line, Index k, bool weighted = false) {
  using R = Real<T>;
  Bits<R> best = 0;
  Index place = line.size;
  for_own_rows(crew, k, line.size, [&](Index i) {
    const R weight = weighted ? magnitude(irregular_number<R>(i + k * line.size)) : R{1};
    const Bits<R> size = same_bits<Bits<R>>(magnitude(sum_of_parts(line[i]) * weight)) + 1;
    if (size > best) place = i;
    best = greater(best, size);
  });
  const Bits<R> largest = crew.reduce(best, [](Bits<R> x, Bits<R> y) { return greater(x, y); });
  return crew.reduce(best == largest ? place : line.size, [](Index x, Index y) { return lesser(x, y); });
}

template <class Crew, class T>
VERLA_INLINE void exchange_lines(const Crew& crew, VectorView<T> x, VectorView<T> y) {
  crew.sync();
  for_own_rows(crew, 0, x.size, [&](Index i) { exchange(x[i], y[i]); });
  crew.sync();
}

/// Takes column k out of the rows below. The lanes share a row, or if the rows are short, a column.
template <class Crew, class T>
VERLA_INLINE void eliminate_column(const Crew& crew, MatrixView<T> a, Index k) {
  const T pivot = a(k, k);
  for_own_rows(crew, k + 1, magnitude(pivot) == 0 ? 0 : a.rows, [&](Index i) { a(i, k) = quotient(a(i, k), pivot); });
  crew.sync();
  const MatrixView<T> lines = Crew::width > 1 && a.rows > a.cols ? a : a.transposed();
  for (Index j = k + 1; j < lines.cols; ++j) {
    const T factor = -lines(k, j);
    if (magnitude(factor) == 0) continue;
    for_own_rows(crew, k + 1, lines.rows,
                 [&](Index i) { lines(i, j) = add_product(lines(i, j), lines(i, k), factor); });
  }
  crew.sync();
}

/// Replaces a with L and U, and returns the number of steps that were taken. Step k exchanges row k with
/// row_swaps[k] − first, and for a rook, column k with column_swaps[k].
template <class Crew, class T>
VERLA_INLINE Index eliminate(const Crew& crew, MatrixView<T> a, PivotRule rule, Index* row_swaps, Index* column_swaps,
                             Index first = 0) {
  const Index steps = lesser(a.rows, a.cols);
  crew.sync();
  for (Index k = 0; k < steps; ++k) {
    if (rule == PivotRule::diagonal && !(real_part(a(k, k)) > 0)) return k;
    Index i = rule == PivotRule::diagonal ? k : place_of_largest(crew, a.column(k), k, rule == PivotRule::weighted);
    Index j = k;
    for (Index moves = 0; rule == PivotRule::rook && moves < steps; ++moves) {
      const Index across = place_of_largest(crew, a.transposed().column(i), k);
      if (!(sum_of_parts(a(i, across)) > sum_of_parts(a(i, j)))) break;
      j = across;
      i = place_of_largest(crew, a.column(j), k);
    }
    if (i != k) exchange_lines(crew, a.transposed().column(k), a.transposed().column(i));
    if (j != k) exchange_lines(crew, a.column(k), a.column(j));
    if (crew.lane() == 0) row_swaps[k] = first + i;
    if (crew.lane() == 0 && rule == PivotRule::rook) column_swaps[k] = j;
    eliminate_column(crew, a, k);
  }
  return steps;
}

/// The row that the exchanges bring to this place. One that names no row is left out.
VERLA_INLINE Index row_in_place(VectorView<const Index> swaps, Index rows, Index place) {
  auto at = static_cast<unsigned>(place);
  for (auto k = static_cast<unsigned>(swaps.size); k-- > 0;) {
    const auto other = static_cast<std::uint64_t>(swaps[k]);
    const unsigned row = other < static_cast<std::uint64_t>(rows) ? static_cast<unsigned>(other) : k;
    at = at == k ? row : at == row ? k : at;
  }
  return at;
}

/// The same, sooner, if no exchange names a row above its own. Before the place's own exchange, the row can then have
/// moved only by being the one that was pushed down.
VERLA_INLINE Index row_after_downward_swaps(const Index* swaps, Index count, Index rows, Index place) {
  constexpr int burst = 16;
  const auto named = static_cast<std::uint64_t>(place < count ? swaps[place] : place);
  auto at = static_cast<int>(named < static_cast<std::uint64_t>(rows) ? named : place);
  auto end = static_cast<int>(lesser(place, count));
  for (; end > 0; end -= burst) {
    const Index* const last = swaps + end - 1;
    int pushed_to[burst];
    for (int k = 0; k < burst; ++k) pushed_to[k] = k < end ? static_cast<int>(last[-k]) : -1;
    for (int k = 0; k < burst; ++k) at = at == pushed_to[k] ? end - 1 - k : at;
  }
  return at;
}

/// The determinant of A, from the factors of Ã. `column_swaps` may be null.
template <class T>
VERLA_INLINE Ranged<T> determinant_from(const ScaledMatrix<T>& a, MatrixView<const T> factors, const Index* row_swaps,
                                        const Index* column_swaps) {
  Ranged<T> product = ranged(make_scalar<T>(1));
  for (Index k = 0; k < factors.rows; ++k) {
    const bool negated = (row_swaps[k] != k) != (column_swaps != nullptr && column_swaps[k] != k);
    product = product * ranged(negated ? -factors(k, k) : factors(k, k), a.rows[k] + a.cols[k]);
  }
  return product;
}

/// Or −1.
template <class Crew, class T>
VERLA_INLINE Index first_zero_pivot(const Crew& crew, MatrixView<T> factors) {
  const Index steps = lesser(factors.rows, factors.cols);
  const Index first = first_row_where(crew, steps, [&](Index k) { return magnitude(factors(k, k)) == 0; });
  return first < steps ? first : -1;
}

/// The first exchange that names no row, or −1.
template <class Crew>
VERLA_INLINE Index first_stray_pivot(const Crew& crew, VectorView<const Index> swaps) {
  const Index first =
      first_row_where(crew, swaps.size, [&](Index k) { return swaps[k] < 0 || swaps[k] >= swaps.size; });
  return first < swaps.size ? first : -1;
}

}  // namespace verla::detail
