// Numbers with an exponent of their own, for the few steps whose terms may span more than the range of the type.
#pragma once

#include "numerics/exponent.hpp"
#include "numerics/quotient.hpp"
#include "numerics/wide_sum.hpp"

namespace verla::detail {

/// fraction·2^exponent, with the precision of T. It is aligned as CUDA aligns T, so that host and device agree.
template <class T>
struct alignas(sizeof(T)) Ranged {
  /// Below that of any other number, and the sum of two is still an int.
  static constexpr int exponent_of_zero = -(1 << 29);

  T fraction;  ///< Its magnitude is in [1, 2), unless it is zero or not finite.
  int exponent;

  /// x·2^shift
  VERLA_INLINE static Ranged of(T x, int shift = 0) {
    if (magnitude(x) == 0) return {T{}, exponent_of_zero};
    const int own = scale_exponent(magnitude(x));
    return {times_power_of_two(x, -own), lesser(greater(own + shift, exponent_of_zero), -exponent_of_zero)};
  }

  /// The number times 2^shift, which may overflow or underflow.
  [[nodiscard]] VERLA_INLINE T value(int shift = 0) const { return times_power_of_two(fraction, exponent + shift); }
  [[nodiscard]] VERLA_INLINE Ranged shifted(int shift) const { return of(fraction, exponent + shift); }
  [[nodiscard]] VERLA_INLINE Ranged<Real<T>> size() const { return {magnitude(fraction), exponent}; }

  friend VERLA_INLINE Ranged operator*(Ranged a, Ranged b) {
    return of(a.fraction * b.fraction, a.exponent + b.exponent);
  }
  friend VERLA_INLINE Ranged operator/(Ranged a, Ranged b) {
    return of(quotient(a.fraction, b.fraction), a.exponent - b.exponent);
  }
  friend VERLA_INLINE Ranged operator+(Ranged a, Ranged b) {
    const int common = greater(a.exponent, b.exponent);
    return of(a.value(-common) + b.value(-common), common);
  }
  friend VERLA_INLINE Ranged operator-(Ranged a, Ranged b) { return a + Ranged{-b.fraction, b.exponent}; }
};

template <class T>
VERLA_INLINE Ranged<T> ranged(T x, int shift = 0) {
  return Ranged<T>::of(x, shift);
}

/// a / b as a plain number, where 0 / 0 is 0.
template <class R>
VERLA_INLINE R ratio(Ranged<R> a, Ranged<R> b) {
  return a.fraction == 0 ? R{0} : (a / b).value();
}

/// A sum of products, and of their magnitudes, in units of the largest product so far.
template <class T>
struct RangedSum {
  WideSum<T> sum;
  Real<T> bulk = 0;
  int exponent = Ranged<T>::exponent_of_zero;

  VERLA_INLINE void add(Ranged<T> a, Ranged<T> b) {
    const int own = a.exponent + b.exponent;
    if (own > exponent) change_unit(own);
    const T term = times_power_of_two(a.fraction * b.fraction, own - exponent);
    sum.add(term);
    bulk += magnitude(term);
  }

  VERLA_INLINE void change_unit(int to) {
    sum = {times_power_of_two(sum.sum, exponent - to), times_power_of_two(sum.error, exponent - to)};
    bulk = times_power_of_two(bulk, exponent - to);
    exponent = to;
  }

  /// Gives every lane of a crew the total of all.
  template <class Crew>
  VERLA_INLINE void combine(const Crew& crew) {
    change_unit(static_cast<int>(crew.reduce(Index{exponent}, [](Index a, Index b) { return greater(a, b); })));
    sum = {crew.reduce(sum.value(), [](T a, T b) { return a + b; }), T{}};
    bulk = crew.reduce(bulk, [](Real<T> a, Real<T> b) { return a + b; });
  }

  [[nodiscard]] VERLA_INLINE Ranged<T> total() const { return ranged(sum.value(), exponent); }
  [[nodiscard]] VERLA_INLINE Ranged<Real<T>> total_bulk() const { return ranged(bulk, exponent); }
};

}  // namespace verla::detail
