// The scalar recurrences of the QL iteration on a symmetric tridiagonal matrix with diagonal d and
// off-diagonal e, where e[i] joins i and i + 1. The matrix comes from one scaled to a largest entry near 1, or if
// it is graded, to the headroom of tridiagonal/arrangement.hpp.
//
// The rotations come from the explicitly shifted matrix, since chasing a bulge loses the shift to cancellation where
// the entries fall steeply (Demmel, The inherent inaccuracy of implicit tridiagonal QR). They are applied to the matrix
// as it is, so no entry is rounded to the size of the shift.
// See Parlett, The Symmetric Eigenvalue Problem, chapter 8.
#pragma once

#include "numerics/scalar.hpp"

namespace verla::detail {

/// LAPACK's bound. Wilkinson's shift needs fewer than two on average.
inline constexpr int max_sweeps_per_eigenvalue = 30;

/// What the recurrences need beyond arithmetic. With other such functions they work on SIMD vectors.
template <class R>
struct ScalarFunctions {
  using Element = R;

  VERLA_INLINE static R absolute(R x) { return std::abs(x); }
  VERLA_INLINE static R with_sign_of(R positive, R x) { return std::copysign(positive, x); }
  VERLA_INLINE static R inverse_root(R x) { return inverse_sqrt(x); }
};

/// An off-diagonal entry no larger than this is negligible, whatever its neighbours. So no square in a sweep
/// underflows.
template <class R>
inline constexpr R negligible_entry = epsilon<R> / 16;

/// Whether e is that small, or below a rounding error of the geometric mean of the diagonal entries d0 and d1, which
/// keeps the digits of the lesser. NaN is negligible, so it ends the iteration.
template <class R, class F = ScalarFunctions<R>>
VERLA_INLINE auto is_negligible(R e, R d0, R d1) {
  using Element = typename F::Element;
  constexpr Element floor = negligible_entry<Element> * negligible_entry<Element>;
  const R bound = F::absolute(d0 * d1) * (Element{0.375} * epsilon<Element> * epsilon<Element>);
  return !(e * e > (bound < floor ? floor - R{} : bound));
}

/// One sweep over an unreduced block first..last. Call step for i = last − 1 down to first, then store top_diagonal
/// in d[first], top_off_diagonal in e[first] and zero in e[last].
template <class R, class F = ScalarFunctions<R>>
class QlSweep {
 public:
  /// Columns (x, y) = (i, i + 1) of the eigenvectors become (c·x − s·y, s·x + c·y).
  struct Step {
    R c;
    R s;
    R diagonal;      ///< The new d[i + 1].
    R off_diagonal;  ///< The new e[i + 1].
  };

  /// Takes d[first], d[first + 1], e[first] and d[last], and shifts by Wilkinson's rule.
  VERLA_INLINE QlSweep(R d0, R d1, R e0, R d_last) : origin_(d0) {
    const R half_gap = (d1 - d0) / 2;
    const R squares = half_gap * half_gap + e0 * e0;
    // This cancels, but a shift that is off by a rounding error of the gap converges as fast, and needs no division.
    offset_ = F::with_sign_of(squares * F::inverse_root(squares), half_gap) - half_gap;
    pivot_ = shifted(d_last);
  }

  /// Takes d[i], d[i + 1] and e[i] as they were before the sweep.
  VERLA_INLINE Step step(R d0, R d1, R e0) {
    // The least term is for SIMD lanes that sit the step out, with zeros.
    const R coupling = e0 * e0 + smallest_normal<typename F::Element>;
    const R squares = pivot_ * pivot_ + coupling;
    const R inverse = F::inverse_root(squares);

    // All of this overlaps the root.
    const R lower = d1 - transfer_;
    const R moved = (d0 - lower) + 2 * (c_ * pivot_);
    const R off_diagonal = s_ * squares;
    const R next_pivot = pivot_ * shifted(d0) - coupling * c_;

    s_ = e0 * inverse;
    c_ = pivot_ * inverse;
    pivot_ = next_pivot * inverse;
    transfer_ = s_ * (s_ * moved);
    return {c_, s_, lower + transfer_, off_diagonal * inverse};
  }

  [[nodiscard]] VERLA_INLINE R top_diagonal(R d0) const { return d0 - transfer_; }
  [[nodiscard]] VERLA_INLINE R top_off_diagonal() const { return s_ * pivot_; }

  /// Puts the lanes that have not `begun` back to the `start` of their sweep.
  template <class Mask>
  VERLA_INLINE void restart_unless(Mask begun, const QlSweep& start) {
    c_ = begun ? c_ : start.c_;
    s_ = begun ? s_ : start.s_;
    transfer_ = begun ? transfer_ : start.transfer_;
    pivot_ = begun ? pivot_ : start.pivot_;
  }

 private:
  VERLA_INLINE static R one() { return 1 - R{}; }

  /// The shift is kept in two parts, which tells the members of a tight cluster apart.
  [[nodiscard]] VERLA_INLINE R shifted(R d) const { return (d - origin_) + offset_; }

  R c_ = one();
  R s_ = one();
  R transfer_{};  // what the last rotation moved from one diagonal entry to the next
  R pivot_;       // of the QL factorization of the shifted matrix
  R origin_;
  R offset_;
};

}  // namespace verla::detail
