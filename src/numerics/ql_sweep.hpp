// The scalar recurrences of the implicit QL iteration on a symmetric tridiagonal matrix with diagonal d and
// off-diagonal e, where e[i] joins i and i + 1. The matrix comes from one scaled to a largest entry near 1.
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

/// Whether e, between the diagonal entries d0 and d1, is below a rounding error of them or of the scaled matrix.
/// The floor keeps graded matrices converging from either end. NaN is negligible, so it ends the iteration.
template <class R, class F = ScalarFunctions<R>>
VERLA_INLINE auto is_negligible(R e, R d0, R d1) {
  using Element = typename F::Element;
  const R size = F::absolute(d0) + F::absolute(d1);
  return !(F::absolute(e) > epsilon<Element> / 4 * (size < Element{0.25} ? Element{0.25} - R{} : size));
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
  VERLA_INLINE QlSweep(R d0, R d1, R e0, R d_last) {
    const R half_gap = (d1 - d0) / 2;
    const R squares = half_gap * half_gap + e0 * e0;
    pivot_ = d_last - d0 + e0 * e0 / (half_gap + F::with_sign_of(squares * F::inverse_root(squares), half_gap));
  }

  /// Takes d[i], d[i + 1] and e[i] as they were before the sweep.
  VERLA_INLINE Step step(R d0, R d1, R e0) {
    const R bulge = s_ * e0;
    const R carried = c_ * e0;
    const R pivot = pivot_ + F::with_sign_of(least_pivot - R{}, pivot_);
    const R squares = bulge * bulge + pivot * pivot;
    const R inverse = F::inverse_root(squares);
    s_ = bulge * inverse;
    c_ = pivot * inverse;

    const R lower = d1 - transfer_;
    const R mixed = ((d0 - lower) * bulge + pivot * (2 * carried)) * inverse;  // all but one product overlap the root
    transfer_ = s_ * mixed;
    pivot_ = c_ * mixed - carried;
    return {c_, s_, lower + transfer_, squares * inverse};
  }

  [[nodiscard]] VERLA_INLINE R top_diagonal(R d0) const { return d0 - transfer_; }
  [[nodiscard]] VERLA_INLINE R top_off_diagonal() const { return pivot_; }

  /// Puts the lanes that have not `begun` back to the `start` of their sweep.
  template <class Mask>
  VERLA_INLINE void restart_unless(Mask begun, const QlSweep& start) {
    c_ = begun ? c_ : start.c_;
    s_ = begun ? s_ : start.s_;
    transfer_ = begun ? transfer_ : start.transfer_;
    pivot_ = begun ? pivot_ : start.pivot_;
  }

 private:
  /// Far below a rounding error of the matrix, but with a square that is safe, so that no rotation needs a branch.
  static constexpr typename F::Element least_pivot = sizeof(typename F::Element) == 4 ? 0x1p-50 : 0x1p-480;

  VERLA_INLINE static R one() { return 1 - R{}; }

  R c_ = one();
  R s_ = one();
  R transfer_{};  // what the last rotation moved from one diagonal entry to the next
  R pivot_;
};

}  // namespace verla::detail
