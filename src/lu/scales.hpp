// The exponents that equilibrate a matrix, however far apart its entries are. All is for the first member.
//
// Dividing the rows by their largest entries, and then the columns, can leave a sparse matrix nearly singular although
// other scales would not. So three starts are tried, the one that makes the determinant largest is kept, and
// lu/matching.hpp finishes it.
#pragma once

#include "lu/matching.hpp"
#include "lu/verdicts.hpp"

namespace verla::detail {

/// The numbers of room that equilibrate needs for each row.
inline constexpr int scaling_room = 4;

/// to[i] is the largest exponent of a(i, j) + sign·shifts[j], or 0 for a row of zeros. A few columns go at a time,
/// which keeps them in the cache whichever way the matrix lies.
template <class Crew, class T>
VERLA_INLINE void row_exponents(const Crew& crew, const MaskedMatrix<T>& a, int sign, const int* shifts, int* to) {
  constexpr Index strip = 16;
  const Index n = a.view.rows;
  crew.sync();
  for (Index first = 0; first < n; first += strip) {
    const Index end = lesser(n, first + strip);
    for_own_rows(crew, 0, n, [&](Index i) {
      int highest = first == 0 ? no_exponent : to[i];
      for (Index j = first; j < end; ++j) highest = greater(highest, entry_exponent(a(i, j)) + sign * shifts[j]);
      to[i] = end == n && highest < no_exponent / 2 ? 0 : highest;
    });
  }
  crew.sync();
}

template <class Crew, class T>
VERLA_INLINE void equilibrate_masked(const Crew& crew, const MaskedMatrix<T>& a, int* rows, int* cols, int* room) {
  const Index n = a.view.rows;
  int* const tried_rows = room;
  int* const tried_cols = room + n;
  Index least = 0;
  for (int start = 0; start < 3; ++start) {  // from the diagonal, for D·A·D; rows first; columns first
    for_own_rows(crew, 0, n, [&](Index j) {
      tried_rows[j] = 0;
      tried_cols[j] = start == 0 ? scale_exponent(magnitude(a(j, j))) >> 1 : 0;
    });
    for (int pass = start == 2 ? 0 : 1; pass < 3; ++pass) {
      const bool by_rows = pass == 1;
      row_exponents(crew, by_rows ? a : a.transposed(), -1, by_rows ? tried_cols : tried_rows,
                    by_rows ? tried_rows : tried_cols);
    }
    const Index total = sum_of_rows(crew, n, [&](Index i) { return Index{tried_rows[i]} + tried_cols[i]; });
    if (start > 0 && total >= least) continue;
    least = total;
    for_own_rows(crew, 0, n, [&](Index i) {
      rows[i] = tried_rows[i];
      cols[i] = tried_cols[i];
    });
  }
  crew.sync();
  Matching<Crew, T>(crew, a, rows, cols, room).run();
}

/// For a finite general, triangular or factored matrix.
///
/// The size of entry (i, j) of L·U is taken as its largest term. There the columns go first, and nothing else is tried:
/// a column that has grown then makes Ã look as ill-conditioned as its solutions are wrong, which scaling the rows
/// by that column would hide.
template <class Crew, class T>
VERLA_INLINE void equilibrate(const Crew& crew, const ScaledMatrix<T>& a, int* room) {
  const MaskedMatrix<T> masked = a.input.masked();
  if (a.input.structure != Structure::factored) return equilibrate_masked(crew, masked, a.rows.data, a.cols.data, room);
  for_own_rows(crew, 0, a.rows.size, [&](Index i) { a.rows[i] = 0; });
  row_exponents(crew, masked.transposed(), -1, a.rows.data, a.cols.data);
  row_exponents(crew, masked, -1, a.cols.data, room);
  row_exponents(crew, a.input.unit_lower(), 1, room, a.rows.data);
  row_exponents(crew, masked.transposed(), -1, a.rows.data, a.cols.data);
}

/// Takes the diagonal of a positive definite matrix into [1, 4).
template <class Crew, class T>
VERLA_INLINE void equilibrate_definite(const Crew& crew, const ScaledMatrix<T>& a) {
  for_own_rows(crew, 0, a.rows.size,
               [&](Index i) { a.rows[i] = a.cols[i] = scale_exponent(real_part(a.input.view(i, i))) >> 1; });
}

/// One scale for all, which changes no pivot. Returns what then takes the largest entry to about 1.
template <class Crew, class T>
VERLA_INLINE Real<T> scale_as_a_whole(const Crew& crew, const ScaledMatrix<T>& a, Real<T> largest) {
  const int exponent = scale_exponent(largest);
  const int kept = lesser(greater(exponent, 0), highest_factored_exponent<Real<T>>);
  for_own_rows(crew, 0, a.rows.size, [&](Index i) { a.rows[i] = exponent - kept; });
  for_own_rows(crew, 0, a.cols.size, [&](Index j) { a.cols[j] = 0; });
  return power_of_two<Real<T>>(-kept);
}

/// The largest magnitude of an entry that is read, unless the matrix is positive definite.
template <class Crew, class T>
VERLA_INLINE Real<T> largest_entry(const Crew& crew, const LuInput<T>& input) {
  const MaskedMatrix<T> stored = input.structure == Structure::factored ? MaskedMatrix<T>{input.view} : input.masked();
  const MaskedMatrix<T> a = lies_by_rows(stored.view) ? stored.transposed() : stored;
  Real<T> largest = 0;
  for (Index j = 0; j < a.view.cols; ++j)
    for_own_rows(crew, 0, a.view.rows, [&](Index i) { largest = greater_magnitude(largest, magnitude(a(i, j))); });
  return crew.reduce(largest, [](Real<T> x, Real<T> y) { return greater_magnitude(x, y); });
}

}  // namespace verla::detail
