// Eigenvectors as the solver holds them, with a conjugate pair in two real columns: their overlaps, lengths and phases.
#pragma once

#include "eig/blocks.hpp"

namespace verla::detail {

/// Where a complex vector lies in a matrix of T: in one column, or for a conjugate pair in two.
struct PackedVector {
  int first;
  int last;

  /// That of eigenvalue k. The second of a pair has the conjugate of it.
  template <class T>
  VERLA_INLINE static PackedVector of(const ComplexFor<T>* values, int order, int k) {
    if (is_complex<T>) return {k, k};
    return {values[k].im < 0 && k > 0 ? k - 1 : k, values[k].im > 0 && k + 1 < order ? k + 1 : k};
  }

  template <class M>
  [[nodiscard]] VERLA_INLINE auto entry(const M& v, int i) const {
    auto value = to_complex(v(i, first));
    if (last > first) value.im = real_part(v(i, last));
    return value;
  }
};

/// |yᴴ·x| for the unit vectors of an eigenvalue, from the triangles. They overlap only on the diagonal.
template <class Crew, class M>
VERLA_INLINE auto overlap_of(const Crew& crew, const M& x, const M& y, int order, const PackedVector& place) {
  using T = std::remove_reference_t<decltype(x(0, 0))>;
  T product{};
  Real<T> right = 0;
  Real<T> left = 0;
  for (int k = place.first; k <= place.last; ++k) {
    product = add_product(product, x(k, k), y(k, k));
    right += long_sum(crew, 0, k + 1, [&](int i) { return squared_modulus(x(i, k)); });
    left += long_sum(crew, k, order, [&](int i) { return squared_modulus(y(i, k)); });
  }
  return taxicab(product) / (std::sqrt(right) * std::sqrt(left));
}

/// Multiplies entry i of a vector by 2^exponent(i), and then gives it length 1 and a real, positive largest entry.
template <class Crew, class M, class Shift>
VERLA_INLINE void normalize_vector(const Crew& crew, const M& v, int order, const PackedVector& place, bool is_uneven,
                                   Shift exponent) {
  using T = std::remove_reference_t<decltype(v(0, 0))>;
  using R = Real<T>;
  const auto set = [&](int i, Complex<R> value) {
    v(i, place.first) = make_scalar<T>(value.re, value.im);
    if (place.last > place.first) v(i, place.last) = make_scalar<T>(value.im);
  };
  if (is_uneven) {
    int top = -(1 << 20);
    each(crew, 0, order, [&](int i) {
      const R size = magnitude(place.entry(v, i));
      if (size > 0) top = greater(top, exponent_of(size) + exponent(i));
    });
    top = crew_greatest(crew, top);
    each(crew, 0, order, [&](int i) { set(i, times_power_of_two(place.entry(v, i), exponent(i) - top)); });
  }
  R own = 0;
  int row = 0;
  each(crew, 0, order, [&](int i) {
    const R square = squared_modulus(place.entry(v, i));
    row = square > own ? i : row;
    own = greater(own, square);
  });
  const R peak = crew_greatest(crew, own);
  row = -crew_greatest(crew, own == peak ? -row : 1 - order);
  const R squares = long_sum(crew, 0, order, [&](int i) { return squared_modulus(place.entry(v, i)); });
  crew.sync();
  const Complex<R> factor = conjugate(place.entry(v, row)) * (1 / (std::sqrt(peak) * std::sqrt(squares)));
  crew.sync();
  each(crew, 0, order, [&](int i) {
    const Complex<R> value = place.entry(v, i) * factor;
    set(i, {value.re, i == row ? 0 : value.im});
  });
}

/// 1/|yᴴ·x| for unit vectors.
template <class Crew, class M>
VERLA_INLINE auto condition_of(const Crew& crew, const M& x, const M& y, int order, const PackedVector& place) {
  const auto product =
      long_sum(crew, 0, order, [&](int i) { return conjugate(place.entry(y, i)) * place.entry(x, i); });
  const Lift lift(magnitude(product));
  return lift.factor / std::sqrt(squared_modulus(product * lift.factor));
}

}  // namespace verla::detail
