// The arithmetic of sparse reductions. Every type, map and operation passes through one partial result, so that one
// traversal serves them all.
#pragma once

#include "numerics/exponent.hpp"
#include "numerics/storage.hpp"
#include "verla/sparse.hpp"

#ifdef __SYCL_DEVICE_ONLY__
#include "numerics/soft_functions.hpp"
#endif

namespace verla::detail::sparse {

using namespace verla::sparse;
using std::cos, std::exp, std::fabs, std::hypot, std::isnan, std::sin, std::sqrt;

/// A double. A SYCL device may lack them, and then refuses any kernel that names one, whatever types it is run with.
#ifdef __SYCL_DEVICE_ONLY__
using Wide = soft::Double;
#else
using Wide = double;
#endif

/// The stored T, with Wide in place of double.
template <class T>
using Held = std::conditional_t<std::same_as<T, double>, Wide,
                                std::conditional_t<std::same_as<T, Complex<double>>, Complex<Wide>, T>>;

/// A number, or a partial result. Integers are in `n`; a fold that needs a power of two keeps its exponent there.
struct Partial {
  Wide re;
  Wide im;
  Index n;
};

/// The type in which a run of stored T is added. Integers are unsigned, so that overflow wraps.
template <class T>
using Summed = std::conditional_t<std::is_integral_v<T>, std::uint64_t, Widened<T>>;

/// Calls `visit.template operator()<T>()` for the stored T that `type` names.
template <class Visitor>
VERLA_INLINE auto with_stored(Type type, Visitor visit) {
  if (type == Type::float32) return visit.template operator()<float>();
  if (type == Type::float64) return visit.template operator()<double>();
  if (type == Type::complex64) return visit.template operator()<Complex<float>>();
  if (type == Type::complex128) return visit.template operator()<Complex<double>>();
  if (type == Type::float16) return visit.template operator()<Float16>();
  if (type == Type::bfloat16) return visit.template operator()<BFloat16>();
  if (type == Type::complex32) return visit.template operator()<Complex32>();
  if (type == Type::int32) return visit.template operator()<std::int32_t>();
  return visit.template operator()<std::int64_t>();
}

/// An integer fills both `re` and `n`.
template <class T>
VERLA_INLINE Partial to_partial(T x) {
  if constexpr (std::is_integral_v<T>) {
    return {static_cast<Wide>(static_cast<Index>(x)), 0, static_cast<Index>(x)};
  } else {
    return {real_part(widen(x)), imaginary_part(widen(x)), 0};
  }
}

/// x cut to a float whose last bit says whether anything was cut. Rounding that to 16 bits equals rounding x.
VERLA_INLINE float round_to_odd(Wide x) {
  const auto nearest = static_cast<float>(x);
  if (nearest == x || !is_finite(nearest)) return nearest;
  const std::uint32_t overshot = fabs(nearest) > fabs(x) ? 1 : 0;
  return same_bits<float>((same_bits<std::uint32_t>(nearest) - overshot) | 1U);
}

/// Rounds once.
template <class T>
VERLA_INLINE T from_partial(const Partial& x) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(x.n);
  } else if constexpr (HalfScalar<T>) {
    return narrow<T>(make_scalar<Widened<T>>(round_to_odd(x.re), round_to_odd(x.im)));
  } else {
    return make_scalar<T>(static_cast<Real<T>>(x.re), static_cast<Real<T>>(x.im));
  }
}

struct LoadPartial {
  const void* data;
  Index at;

  template <class T>
  VERLA_INLINE Partial operator()() const {
    return to_partial(static_cast<const Held<T>*>(data)[at]);
  }
};

struct StorePartial {
  void* data;
  Index at;
  const Partial& value;

  template <class T>
  VERLA_INLINE void operator()() const {
    static_cast<Held<T>*>(data)[at] = from_partial<Held<T>>(value);
  }
};

/// Sums and products of integers wrap, as in NumPy.
VERLA_INLINE Index wrapping_sum(Index a, Index b) {
  return static_cast<Index>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
}
VERLA_INLINE Index wrapping_product(Index a, Index b) {
  return static_cast<Index>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
}

/// Real factors leave `im` at zero, even if one is infinite.
VERLA_INLINE Partial product_of(const Partial& a, const Partial& b, bool complex) {
  const Index n = wrapping_product(a.n, b.n);
  if (!complex) return {a.re * b.re, 0, n};
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re, n};
}

/// |x|. Unlike hypot, it is NaN if either part is.
VERLA_INLINE Wide modulus_of(const Partial& x) {
  if (x.im == 0) return fabs(x.re);
  return isnan(x.re) || isnan(x.im) ? x.re + x.im : hypot(x.re, x.im);
}

VERLA_INLINE Partial apply_map(Map map, const Partial& x) {
  if (map == Map::none) return x;
  if (map == Map::abs) return {modulus_of(x), 0, x.n < 0 ? wrapping_product(x.n, -1) : x.n};
  if (map == Map::abs2) return {x.re * x.re + x.im * x.im, 0, wrapping_product(x.n, x.n)};
  if (map == Map::real) return {x.re, 0, x.n};
  if (map == Map::imag) return {x.im, 0, 0};
  if (map == Map::conj) return {x.re, -x.im, x.n};
  const Wide size = exp(x.re);
  if (x.im == 0) return {size, 0, 0};
  return {size * cos(x.im), size * sin(x.im), 0};
}

/// An operation on numbers of one kind. The value of a partial product is (re + i·im)·2ⁿ, and that of a partial sum
/// of squares is re·4ⁿ, so neither overflows or underflows unless the result does.
struct Fold {
  Operation operation;
  bool integers;  ///< Whether the result is an integer.
  bool complex;   ///< Whether the terms are complex.

  /// Numbers between 2^−window and 2^window can be squared, multiplied and added without leaving the range.
  static constexpr int window = 300;
  static constexpr Wide window_top = 0x1p300;
  static constexpr Wide window_bottom = 0x1p-300;
  static constexpr Wide shift_up = 0x1p600;
  static constexpr Wide shift_down = 0x1p-600;  // 2^(−2·window)

  [[nodiscard]] VERLA_INLINE Partial identity() const {
    if (operation == Operation::prod) return {1, 0, integers ? 1 : 0};
    if (operation == Operation::min) return {INFINITY, 0, INT64_MAX};
    if (operation == Operation::max) return {-INFINITY, 0, INT64_MIN};
    return {0, 0, operation == Operation::norm2 ? -2 * window : 0};
  }

  /// The partial result of the single number x.
  [[nodiscard]] VERLA_INLINE Partial of(const Partial& x) const {
    if (operation == Operation::norm1 || operation == Operation::norminf) return {modulus_of(x), 0, 0};
    if (operation == Operation::count_nonzero) return {0, 0, x.re != 0 || x.im != 0 ? 1 : 0};
    if (operation == Operation::norm2) return square_of(x);
    if (operation == Operation::prod && !integers) return normalized({x.re, x.im, 0});
    return x;
  }

  [[nodiscard]] VERLA_INLINE Partial combine(const Partial& a, const Partial& b) const {
    if (operation == Operation::min) return {b.re < a.re || isnan(b.re) ? b.re : a.re, 0, lesser(a.n, b.n)};
    if (operation == Operation::max || operation == Operation::norminf) {
      return {b.re > a.re || isnan(b.re) ? b.re : a.re, 0, greater(a.n, b.n)};
    }
    if (operation == Operation::norm2) {
      const Index n = greater(a.n, b.n);
      return {squares_at(a, n) + squares_at(b, n), 0, n};
    }
    if (operation == Operation::prod) {
      const Partial product = product_of(a, b, complex);
      return integers ? product : normalized({product.re, product.im, a.n + b.n});
    }
    return {a.re + b.re, a.im + b.im, wrapping_sum(a.n, b.n)};
  }

  /// The partial result of `count` > 0 copies of 0 or 1, from that of one.
  [[nodiscard]] VERLA_INLINE Partial repeated(const Partial& one, Wide count) const {
    if (operation == Operation::count_nonzero) return {0, 0, one.n == 0 ? 0 : static_cast<Index>(count)};
    const bool adds = operation == Operation::sum || operation == Operation::mean || operation == Operation::norm1 ||
                      operation == Operation::norm2;
    return {adds ? one.re * count : one.re, 0, one.n};
  }

  /// The result of a line of `length` elements, from their partial result.
  [[nodiscard]] VERLA_INLINE Partial result(const Partial& total, Wide length) const {
    if (operation == Operation::mean) return {total.re / length, total.im / length, 0};
    if (operation == Operation::norm2) return scaled({sqrt(total.re), 0, 0}, total.n);
    if (operation == Operation::prod && !integers) return scaled(total, total.n);
    return total;
  }

 private:
  VERLA_INLINE static Wide size_of_parts(const Partial& x) { return magnitude(Complex<Wide>{x.re, x.im}); }

  VERLA_INLINE static Partial scaled(const Partial& x, Index exponent) {
    constexpr Index beyond_range = 4096;
    const auto power = static_cast<int>(greater(-beyond_range, lesser(beyond_range, exponent)));
    return {times_power_of_two(x.re, power), times_power_of_two(x.im, power), x.n - exponent};
  }

  /// The same product, with its parts inside the window.
  VERLA_INLINE static Partial normalized(const Partial& x) {
    const Wide size = size_of_parts(x);
    if (size == 0 || !is_finite(size) || (size < window_top && size > window_bottom)) return x;
    return scaled(x, -exponent_of(size));
  }

  /// Blue's method: large, middling and small numbers each have their own scale.
  VERLA_INLINE static Partial square_of(const Partial& x) {
    const Wide size = size_of_parts(x);
    const Index n = size > window_top ? 2 * window : size < window_bottom ? -2 * window : 0;
    const Wide scale = n > 0 ? shift_down : n < 0 ? shift_up : 1;
    return {squared_modulus(Complex<Wide>{x.re * scale, x.im * scale}), 0, n};
  }

  /// A sum of squares in units of 4ⁿ. Two scales down it is negligible, whether or not it is shifted twice.
  VERLA_INLINE static Wide squares_at(const Partial& x, Index n) {
    if (x.n == n) return x.re;
    return x.re * shift_down * (n - x.n == 2 * window ? shift_down : 0);
  }
};

}  // namespace verla::detail::sparse
