// The 2×2 blocks on the diagonal of a Schur form.
//
// With p = (a − d)/2 and z = p ± √(p² + b·c), the block [a b; c d] has the eigenvalue d + z with the vector (z, c), and
// the eigenvalue d − b·c/z. A real block without real roots is turned until a = d. That keeps b − c and p² + b·c.
#pragma once

#include "eig/crews.hpp"
#include "numerics/exponent.hpp"
#include "numerics/quotient.hpp"

namespace verla::detail {

/// The power of two that lifts small numbers until their squares are safe. Most need none, and then nothing waits for
/// it.
template <class R>
struct Lift {
  R factor = 1;
  R unit = 1;  ///< Its inverse.

  VERLA_INLINE explicit Lift(R largest) {
    if (largest >= R{0x1p-20}) return;
    const int exponent = greater(scale_exponent(largest), 1 - exponent_bias<R>);
    factor = power_of_two<R>(-exponent);
    unit = power_of_two<R>(exponent);
  }
};

/// For a z whose square is a normal number.
template <class T>
VERLA_INLINE T reciprocal(T z) {
  if constexpr (is_complex<T>) {
    return conjugate(z) * (1 / squared_modulus(z));
  } else {
    return 1 / z;
  }
}

/// Either root. A real z is not negative.
template <class T>
VERLA_INLINE T any_square_root(T z) {
  if constexpr (is_complex<T>) {
    using R = Real<T>;
    if (is_zero(z)) return z;
    const Lift lift(magnitude(z));
    const R larger = std::sqrt((lift.unit * std::sqrt(squared_modulus(z * lift.factor)) + std::abs(z.re)) * 2);
    return z.re >= 0 ? T{larger / 2, z.im / larger} : T{z.im / larger, larger / 2};
  } else {
    return std::sqrt(z);
  }
}

/// The unitary [c −conj(s); s conj(c)].
template <class T>
struct Turn {
  T c;
  T s;

  /// (x, y) is not zero.
  VERLA_INLINE static Turn toward(T x, T y) {
    const Lift lift(greater(magnitude(x), magnitude(y)));
    const T first = x * lift.factor;
    const T second = y * lift.factor;
    const Real<T> length = std::sqrt(squared_modulus(first) + squared_modulus(second));
    return {first / length, second / length};
  }

  /// A row's two entries, times this.
  VERLA_INLINE void turn_row(T& x, T& y) const {
    const T first = add_product(x * c, y, s);
    y = add_product(y * conjugate(c), x, -conjugate(s));
    x = first;
  }

  /// Its adjoint, times a column's two entries.
  VERLA_INLINE void turn_column(T& x, T& y) const { Turn{conjugate(c), conjugate(s)}.turn_row(x, y); }
};

template <class T>
struct Block {
  using R = Real<T>;
  using C = ComplexFor<T>;

  T a;
  T b;
  T c;
  T d;

  template <class M>
  VERLA_INLINE static Block at(const M& h, int k) {
    return {h(k, k), h(k, k + 1), h(k + 1, k), h(k + 1, k + 1)};
  }

  /// Two shifts for a sweep: a conjugate pair, or twice the eigenvalue nearer to d. This is the first. c is not zero.
  [[nodiscard]] VERLA_INLINE C nearer_eigenvalue() const {
    const Roots roots(*this);
    if (roots.are_conjugate()) return {real_part(a + d) / 2, roots.unit * std::sqrt(-real_part(roots.discriminant))};
    return to_complex(d - roots.coupling(roots.farther()) * roots.unit);
  }

  /// Becomes triangular or a standard pair, by a similarity with what it returns. c is not zero.
  VERLA_INLINE Turn<T> standardize() {
    const Roots roots(*this);
    if constexpr (!is_complex<T>) {
      if (roots.are_conjugate()) return equalize(roots);
    }
    const T z = roots.farther();
    const Turn<T> turn = Turn<T>::toward(z, is_zero(z) ? c : roots.c);
    const T last = d;
    turn.turn_row(a, b);
    turn.turn_row(c, d);
    turn.turn_column(b, d);
    *this = {last + z * roots.unit, b, T{}, last - roots.coupling(z) * roots.unit};
    return turn;
  }

 private:
  /// All are lifted.
  struct Roots {
    R unit;
    T p;
    T b;
    T c;
    T discriminant;

    VERLA_INLINE explicit Roots(const Block& block) : p((block.a - block.d) * R{0.5}) {
      const Lift lift(greater(magnitude(p), greater(magnitude(block.b), magnitude(block.c))));
      unit = lift.unit;
      p = p * lift.factor;
      b = block.b * lift.factor;
      c = block.c * lift.factor;
      discriminant = add_product(p * p, b, c);
    }

    [[nodiscard]] VERLA_INLINE bool are_conjugate() const { return !is_complex<T> && real_part(discriminant) < 0; }

    [[nodiscard]] VERLA_INLINE T farther() const {
      const T root = any_square_root(discriminant);
      return real_part(conjugate(p) * root) < 0 ? p - root : p + root;
    }

    [[nodiscard]] VERLA_INLINE T coupling(T z) const { return is_zero(z) ? z : quotient(b * c, z); }
  };

  /// The lesser of the new b and c comes from their product, so that their signs are sure to differ.
  VERLA_INLINE Turn<T> equalize(const Roots& roots) {
    a = d = (a + d) / 2;
    if (roots.p == 0) return {1, 0};
    const R sum = roots.b + roots.c;
    const R sign = sum < 0 ? -1 : 1;
    const Turn<T> twice = Turn<T>::toward(sign * sum, -2 * sign * roots.p);
    const R new_sum = sum * twice.c - 2 * roots.p * twice.s;
    const bool b_is_greater = (new_sum < 0) == (roots.b < roots.c);
    const R large = (new_sum + (b_is_greater ? roots.b - roots.c : roots.c - roots.b)) / 2;
    const R small =
        std::copysign(greater(std::abs(roots.discriminant / large) * roots.unit, smallest_normal<R>), -large);
    b = b_is_greater ? large * roots.unit : small;
    c = b_is_greater ? small : large * roots.unit;
    return Turn<T>::toward(1 + twice.c, twice.s);
  }
};

/// Standardizes the block at (k, k) of t, with the rest of t and with q. The first barrier ends the reading of it.
template <class Crew, class M>
VERLA_INLINE void standardize_block(const Crew& crew, const M& t, const M& q, int order, int k) {
  auto block = Block<std::remove_reference_t<decltype(t(0, 0))>>::at(t, k);
  if (is_zero(block.c)) return;
  const auto turn = block.standardize();
  crew.sync();
  each(crew, k + 2, order, [&](int j) { turn.turn_column(t(k, j), t(k + 1, j)); });
  each(crew, 0, k, [&](int i) { turn.turn_row(t(i, k), t(i, k + 1)); });
  each(from_middle(crew), 0, order, [&](int i) { turn.turn_row(q(i, k), q(i, k + 1)); });
  if (crew.lane() == 0) {
    t(k, k) = block.a;
    t(k, k + 1) = block.b;
    t(k + 1, k) = block.c;
    t(k + 1, k + 1) = block.d;
  }
  crew.sync();
}

/// Whether rows k and k + 1 of a Schur form are a conjugate pair.
template <class M>
VERLA_INLINE bool starts_pair(const M& t, int order, int k) {
  return !is_complex<std::remove_reference_t<decltype(t(0, 0))>> && k >= 0 && k + 1 < order && !is_zero(t(k + 1, k));
}

/// Of a Schur form. The first of a pair has the positive imaginary part.
template <class M>
VERLA_INLINE auto eigenvalue_at(const M& t, int order, int k) {
  auto value = to_complex(t(k, k));
  const int top = starts_pair(t, order, k) ? k : k - 1;
  if (starts_pair(t, order, top))
    value.im = std::sqrt(taxicab(t(top, top + 1))) * std::sqrt(taxicab(t(top + 1, top))) * (top == k ? 1.0F : -1.0F);
  return value;
}

}  // namespace verla::detail
