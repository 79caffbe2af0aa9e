// Householder reflectors H = I − τ·v·vᴴ with v₀ = 1, in LAPACK's convention: Hᴴ·x = β·e₀ and β is real.
#pragma once

#include "numerics/scalar.hpp"

namespace verla::detail {

template <class T>
struct Reflector {
  Real<T> beta;
  T tau;
  T tail_factor;  ///< vᵢ = tail_factor·xᵢ for i > 0.
};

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

  const R beta = -std::copysign(std::sqrt(re * re + unwanted), re);
  const T pivot = make_scalar<T>(re - beta, im);
  if constexpr (is_complex<T>) {
    return {beta, -pivot / beta, conjugate(pivot) / squared_modulus(pivot)};
  } else {
    return {beta, -pivot / beta, 1 / pivot};
  }
}

/// ‖Hᴴ·H − I‖², exactly, from τ and the squares of v's tail: Hᴴ·H = I + (|τ|²·‖v‖² − 2·Re τ)·v·vᴴ.
template <class T>
VERLA_INLINE Real<T> reflector_defect(T tau, Real<T> tail_squares) {
  const Real<T> length = 1 + tail_squares;
  return squared_modulus((squared_modulus(tau) * length - 2 * real_part(tau)) * length);
}

}  // namespace verla::detail
