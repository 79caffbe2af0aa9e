// Householder reflectors H = I − τ·v·vᴴ with v₀ = 1, in LAPACK's convention: Hᴴ·x = β·e₀ and β is real.
// See Golub and Van Loan, Matrix Computations, section 5.1.
#pragma once

#include "numerics/scalar.hpp"

namespace verla::detail {

template <class T>
struct Reflector {
  Real<T> beta;
  T tau;
  T tail_factor;  ///< vᵢ = tail_factor·xᵢ for i > 0.
};

/// The root of a normal number, and quotients by it. A GPU gets all from one reciprocal root, and corrects each by its
/// exact remainder; its own root and division would make up most of the time that a column takes.
template <class R>
struct SquareRoot {
  R value;
#ifdef __CUDA_ARCH__
  R inverse;

  VERLA_INLINE explicit SquareRoot(R square) : inverse(inverse_sqrt(square)) {
    const R estimate = square * inverse;
    value = fma(fma(-estimate, estimate, square), inverse / 2, estimate);
  }

  VERLA_INLINE SquareRoot(R root, R reciprocal) : value(root), inverse(reciprocal) {}
  [[nodiscard]] VERLA_INLINE R divide(R x) const { return fma(fma(-(x * inverse), value, x), inverse, x * inverse); }
#else
  VERLA_INLINE explicit SquareRoot(R square) : value(std::sqrt(square)) {}
  VERLA_INLINE SquareRoot(R root, R /*reciprocal*/) : value(root) {}
  [[nodiscard]] VERLA_INLINE R divide(R x) const { return x / value; }
#endif
};

template <class T>
VERLA_INLINE T divide_by_root(T x, const SquareRoot<Real<T>>& root) {
  return make_scalar<T>(root.divide(real_part(x)), root.divide(imaginary_part(x)));
}

/// The reflector for x = (head, tail), given ‖tail‖² as a plain sum of squares.
///
/// x comes from data scaled to a largest entry near 1, so no square overflows. Squares may underflow, and a
/// reflector built from such a norm is not unitary. But then what it would remove is below √(tiny/ε), far under a
/// rounding error of the data, so it is dropped and H = I. A column that is already reduced gets τ = 0 the same way.
template <class T>
VERLA_INLINE Reflector<T> make_reflector(T head, Real<T> tail_squares) {
  using R = Real<T>;
  const R re = real_part(head);
  const R im = imaginary_part(head);
  const R unwanted = tail_squares + im * im;
  if (unwanted < smallest_safe_square<R>) return {re, T{}, T{}};

  const SquareRoot<R> norm(re * re + unwanted);
  const R beta = -std::copysign(norm.value, re);
  const T pivot = make_scalar<T>(re - beta, im);
  const T tau = make_scalar<T>(norm.divide(std::abs(re - beta)), is_complex<T> ? norm.divide(beta < 0 ? im : -im) : 0);
  if constexpr (is_complex<T>) {
    return {beta, tau, conjugate(pivot) / squared_modulus(pivot)};
  } else {
    return {beta, tau, 1 / pivot};
  }
}

/// ‖Hᴴ·H − I‖², exactly, from τ and the squares of v's tail: Hᴴ·H = I + (|τ|²·‖v‖² − 2·Re τ)·v·vᴴ.
template <class T>
VERLA_INLINE Real<T> reflector_defect(T tau, Real<T> tail_squares) {
  const Real<T> length = 1 + tail_squares;
  return squared_modulus((squared_modulus(tau) * length - 2 * real_part(tau)) * length);
}

}  // namespace verla::detail
