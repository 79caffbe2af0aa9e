// Arithmetic without branches, for a number V that is a real scalar or a SIMD vector of them, and for Complex<V>.
#pragma once

#include "numerics/exponent.hpp"

namespace verla::detail {

template <class V>
struct LaneTraits {
  using Element = V;
  using Words = Bits<V>;
  using Word = Words;
  static constexpr int count = 1;
};

template <class V>
  requires requires(V v) { v[0]; }
struct LaneTraits<V> {
  using Element = std::remove_cvref_t<decltype(V{}[0])>;
  using Words = decltype(V{} < V{});
  using Word = std::remove_cvref_t<decltype(Words{}[0])>;
  static constexpr int count = sizeof(V) / sizeof(Element);
};

/// The real type of one lane of T, and what a whole lane holds.
template <class T>
using LaneReal = typename LaneTraits<Real<T>>::Element;
template <class T>
using LaneScalar = std::conditional_t<is_complex<T>, Complex<LaneReal<T>>, LaneReal<T>>;

template <class T>
inline constexpr int lane_count = LaneTraits<Real<T>>::count;

template <class V>
VERLA_INLINE V in_all_lanes(LaneReal<V> x) {
  return x - V{};
}

template <class T>
VERLA_INLINE LaneScalar<T> in_lane(const T& x, [[maybe_unused]] int lane) {
  if constexpr (lane_count<T> == 1) {
    return x;
  } else if constexpr (is_complex<T>) {
    return {x.re[lane], x.im[lane]};
  } else {
    return x[lane];
  }
}

/// value(lane) in each.
template <class T, class Value>
VERLA_INLINE T from_lanes(Value value) {
  if constexpr (lane_count<T> == 1) {
    return value(0);
  } else {
    return [&]<int... Lane>(std::integer_sequence<int, Lane...>) __attribute__((always_inline)) {
      const LaneScalar<T> each[]{value(Lane)...};
      return make_scalar<T>(Real<T>{real_part(each[Lane])...}, Real<T>{imaginary_part(each[Lane])...});
    }(std::make_integer_sequence<int, lane_count<T>>{});
  }
}

template <class Mask, class T>
VERLA_INLINE T choose(Mask first, T a, T b) {
  if constexpr (is_complex<T>) {
    return {first ? a.re : b.re, first ? a.im : b.im};
  } else {
    return first ? a : b;
  }
}

/// The larger of two numbers whose sign bits are clear. NaN is the largest.
template <class V>
VERLA_INLINE V larger(V a, V b) {
  using Words = typename LaneTraits<V>::Words;
  return same_bits<V>(greater(same_bits<Words>(a), same_bits<Words>(b)));
}

template <class V>
VERLA_INLINE V absolute_value(V x) {
  using Traits = LaneTraits<V>;
  constexpr auto all_but_sign = static_cast<typename Traits::Word>(~Bits<LaneReal<V>>{0} >> 1U);
  return same_bits<V>(same_bits<typename Traits::Words>(x) & all_but_sign);
}

/// As `magnitude`.
template <class T>
VERLA_INLINE Real<T> largest_part(T x) {
  if constexpr (is_complex<T>) {
    return larger(absolute_value(x.re), absolute_value(x.im));
  } else {
    return absolute_value(x);
  }
}

/// |re| + |im|, by which LAPACK chooses pivots.
template <class T>
VERLA_INLINE Real<T> sum_of_parts(T x) {
  if constexpr (is_complex<T>) {
    return absolute_value(x.re) + absolute_value(x.im);
  } else {
    return absolute_value(x);
  }
}

template <class V>
VERLA_INLINE V lane_root(V x) {
  return from_lanes<V>([&](int lane) __attribute__((always_inline)) -> LaneReal<V> {
    if constexpr (sizeof(LaneReal<V>) == 4) {
      return ::sqrtf(in_lane(x, lane));
    } else {
      return ::sqrt(in_lane(x, lane));
    }
  });
}

/// |x|, for an x whose square is in range.
template <class T>
VERLA_INLINE Real<T> plain_modulus(T x) {
  if constexpr (is_complex<T>) {
    return lane_root(squared_modulus(x));
  } else {
    return absolute_value(x);
  }
}

/// The power of two that takes x ≥ 0 into [1, 2), or as near as a normal number can.
template <class V>
VERLA_INLINE V unit_factor(V x) {
  using R = LaneReal<V>;
  using Words = typename LaneTraits<V>::Words;
  constexpr auto step = typename LaneTraits<V>::Word{1} << fraction_bits<R>;
  constexpr auto top = 2 * exponent_bias<R> * step;
  const Words field = same_bits<Words>(x) & (top + step);
  return same_bits<V>(top - lesser(greater(field, Words{} + step), Words{} + (top - step)));
}

/// a / b, for an a whose product with the unit factor of b is in range.
template <class T>
VERLA_INLINE T bounded_quotient(T a, T b) {
  if constexpr (is_complex<T>) {
    const Real<T> factor = unit_factor(largest_part(b));
    return (a * factor) * conjugate(b * factor) / squared_modulus(b * factor);
  } else {
    return a / b;
  }
}

/// x / |x|, and 1 for zero.
template <class T>
VERLA_INLINE T phase_of(T x) {
  const T scaled = x * unit_factor(largest_part(x));
  return choose(largest_part(x) == 0, make_scalar<T>(in_all_lanes<Real<T>>(1)), scaled / plain_modulus(scaled));
}

}  // namespace verla::detail
