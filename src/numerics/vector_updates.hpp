// What the elementwise vector routines do to one pair of stored entries, and which of the two they read and write.
#pragma once

#include "numerics/storage.hpp"

namespace verla::detail {

/// sum + a·x for a real a. On a GPU it is fused by name, so that every copy of a loop rounds alike.
template <class T>
VERLA_INLINE T add_multiple(T sum, Real<T> a, T x) {
  if constexpr (is_complex<T>) {
    return {add_multiple(sum.re, a, x.re), add_multiple(sum.im, a, x.im)};
  } else {
#if defined(__CUDA_ARCH__) || defined(__SYCL_DEVICE_ONLY__)
    return std::fma(a, x, sum);
#else
    return sum + a * x;
#endif
  }
}

/// A T that host and device lay out alike. A real one acts as real, so an infinite part never spoils the other.
template <class T>
struct Coefficient {
  Real<T> re;
  Real<T> im;

  [[nodiscard]] VERLA_INLINE T times(T x) const { return add_imaginary(re * x, x); }

  /// sum + this·x
  [[nodiscard]] VERLA_INLINE T add_to(T sum, T x) const { return add_imaginary(add_multiple(sum, re, x), x); }

 private:
  [[nodiscard]] VERLA_INLINE T add_imaginary(T sum, [[maybe_unused]] T x) const {
    if constexpr (is_complex<T>) {
      if (im != 0) return add_multiple(sum, im, T{-x.im, x.re});
    }
    return sum;
  }
};

template <class S, bool ReadsY, bool WritesX, bool WritesY>
struct UpdateOf {
  using Stored = S;
  static constexpr bool reads_y = ReadsY;
  static constexpr bool writes_x = WritesX;
  static constexpr bool writes_y = WritesY;
};

/// x' = c·x + s·y and y' = sign·(c·y − conj(s)·x), where sign is ±1.
template <class S>
struct Rotate : UpdateOf<S, true, true, true> {
  using T = Widened<S>;

  Real<T> c;
  Coefficient<T> s;
  Real<T> sign;

  VERLA_INLINE void operator()(S& x, S& y) const {
    const T first = widen(x);
    const T second = widen(y);
    x = narrow<S>(s.add_to(c * first, second));
    y = narrow<S>(Coefficient<T>{-sign * s.re, sign * s.im}.add_to(sign * c * second, first));
  }
};

/// y' = y + alpha·x
template <class S>
struct AddMultiple : UpdateOf<S, true, false, true> {
  Coefficient<Widened<S>> alpha;

  VERLA_INLINE void operator()(const S& x, S& y) const { y = narrow<S>(alpha.add_to(widen(y), widen(x))); }
};

/// x' = alpha·x
template <class S>
struct Rescale : UpdateOf<S, false, true, false> {
  Coefficient<Widened<S>> alpha;

  VERLA_INLINE void operator()(S& x, const S& /*y*/) const { x = narrow<S>(alpha.times(widen(x))); }
};

/// y' = x, bit for bit.
template <class S>
struct Assign : UpdateOf<S, false, false, true> {
  VERLA_INLINE void operator()(const S& x, S& y) const { y = x; }
};

/// x' = y and y' = x, bit for bit.
template <class S>
struct Exchange : UpdateOf<S, true, true, true> {
  VERLA_INLINE void operator()(S& x, S& y) const {
    const S first = x;
    x = y;
    y = first;
  }
};

}  // namespace verla::detail
