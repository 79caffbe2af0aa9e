// The Hessenberg form of a small matrix, one reflector at a time.
// See Golub and Van Loan, Matrix Computations, section 7.4.
#pragma once

#include "eig/crews.hpp"
#include "numerics/reflector.hpp"

namespace verla::detail {

/// The reflector whose vector is (1, factor·x[1], …, factor·x[length − 1]).
template <class T>
struct ReflectorOfColumn {
  const T* x;
  int length;
  Reflector<T> made;

  /// y = Hᴴ·y
  VERLA_INLINE void reflect_column(T* y) const {
    const T tail = long_sum(Alone{}, 1, length, [&](int i) { return conjugate(x[i]) * y[i]; });
    const T weight = conjugate(made.tau) * add_product(y[0], conjugate(made.tail_factor), tail);
    const T step = -(made.tail_factor * weight);
    y[0] -= weight;
    for (int i = 1; i < length; ++i) y[i] = add_product(y[i], x[i], step);
  }

  /// y = y·H for Rows neighbouring rows.
  template <int Rows>
  VERLA_INLINE void reflect_rows(const ByColumns<T>& y) const {
    T steps[Rows] = {};
    for (int j = 1; j < length; ++j) {
      for (int r = 0; r < Rows; ++r) steps[r] = add_product(steps[r], y(r, j), x[j]);
    }
    for (int r = 0; r < Rows; ++r) {
      const T weight = made.tau * add_product(y(r, 0), made.tail_factor, steps[r]);
      y(r, 0) -= weight;
      steps[r] = -(conjugate(made.tail_factor) * weight);
    }
    for (int j = 1; j < length; ++j) {
      const T entry = conjugate(x[j]);
      for (int r = 0; r < Rows; ++r) y(r, j) = add_product(y(r, j), steps[r], entry);
    }
  }

  /// A lane owns a row. One that is alone takes several at once, to hide the latency of their sums.
  template <class Crew>
  VERLA_INLINE void reflect_all_rows(const Crew& crew, const ByColumns<T>& y, int rows) const {
    int first = 0;
    if constexpr (std::is_base_of_v<Alone, Crew>) {
      for (; first + 4 <= rows; first += 4) reflect_rows<4>(y.from(first, 0));
    }
    each(crew, first, rows, [&](int i) { reflect_rows<1>(y.from(i, 0)); });
  }
};

/// Reduces the leading `order` rows of h, which is zero below them in those columns, and multiplies q by the same
/// reflectors. Both have `size` columns. The first barrier of a step hands over from columns to rows, and the second
/// back.
template <class Crew, class T>
VERLA_INLINE void reduce_to_hessenberg(const Crew& crew, const ByColumns<T>& h, const ByColumns<T>& q, int order,
                                       int size) {
  for (int k = 0; k < order - (is_complex<T> ? 1 : 2); ++k) {
    T* const x = &h(k + 1, k);
    const int length = order - k - 1;
    const Real<T> squares = long_sum(team_of(crew), 1, length, [&](int i) { return squared_modulus(x[i]); });
    const ReflectorOfColumn<T> reflector{x, length, make_reflector(x[0], squares)};
    each(crew, k + 1, size, [&](int j) { reflector.reflect_column(&h(k + 1, j)); });
    reflector.reflect_all_rows(from_middle(crew), q.from(0, k + 1), size);
    crew.sync();
    reflector.reflect_all_rows(crew, h.from(0, k + 1), order);
    if (crew.lane() == 0) x[0] = make_scalar<T>(reflector.made.beta);
    crew.sync();
  }
  each_by_team(crew, 0, order - 2, [&](int j) { each(team_of(crew), j + 2, order, [&](int i) { h(i, j) = T{}; }); });
  crew.sync();
}

}  // namespace verla::detail
