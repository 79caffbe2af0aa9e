// The jobs of the Hermitian eigensolver that are no part of a shared stage: small matrices whole, and the check.
#pragma once

#include "check/jobs.hpp"
#include "eigh/tuning.hpp"
#include "tridiagonal/jobs.hpp"

namespace verla::detail {

/// Everything for matrices that the back end fuses, with no scratch: survey, solve, exact check, report, and NaN
/// for a failure. `vectors` is the input itself, apart from it, or null if only the values are wanted.
template <class T>
struct SolveSmall {
  HermitianInput<T> input;
  VectorView<Real<T>> values;
  MatrixView<T> vectors;
  Report* reports;
  bool check;
};

/// y = M·x, where M is diagonal, or tridiagonal if `off_diagonal` is not null. If `surveys` is not null, M is in the
/// caller's scale and is scaled as the input was.
template <class T>
struct ProbeTridiagonal {
  using R = Real<T>;

  VectorView<const R> diagonal;
  VectorView<const R> off_diagonal;
  const Survey<R>* surveys;
  MatrixView<const T> x;
  MatrixView<T> y;

  VERLA_INLINE void write_row(Index b, Index i) const {
    const Scaling<R> scaling(surveys != nullptr ? surveys[b].largest : R{1});
    const MatrixView<const T> in = x.member(b);
    const R middle = scaling.apply(diagonal.member(b)[i]);
    for (int k = 0; k < probe_count; ++k) {
      T sum = middle * in(i, k);
      if (off_diagonal.data != nullptr) {
        if (i > 0) sum += scaling.apply(off_diagonal.member(b)[i - 1]) * in(i - 1, k);
        if (i + 1 < x.rows) sum += scaling.apply(off_diagonal.member(b)[i]) * in(i + 1, k);
      }
      y.member(b)(i, k) = sum;
    }
  }
};

/// The blocks of probes that the check compares.
template <class T>
struct Evidence {
  MatrixView<const T> probes;             ///< X
  MatrixView<const T> returned;           ///< Vᴴ·V·X
  MatrixView<const T> expected;           ///< A·X
  MatrixView<const T> rebuilt;            ///< V·Λ·Vᴴ·X
  VectorView<const Real<T>> row_squares;  ///< Of A.
};

/// Writes each matrix's report, by `judge`, or by `judge_unmeasured` if `check` is false and there is no evidence.
///
/// After a solve, `values` must be finite; if the `scaled_values` do not ascend, the survey counts as
/// misplaced. For factors from elsewhere both views are null, and the measurement gets its `allowance`.
template <class T>
struct ConcludeEigen {
  using R = Real<T>;

  Index order;
  Index count;
  const Survey<R>* surveys;
  bool check;
  Evidence<T> evidence;
  VectorView<const R> scaled_values;
  VectorView<const R> values;
  Report* reports;
  Evidence<T> subset{};  ///< Of some eigenvectors. Its errors are added; it has no row_squares, and may have no rows.

  /// Each of the n given eigenvalues may be off by the spacing of subnormal numbers.
  [[nodiscard]] VERLA_INLINE R allowance(const Scaling<R>& scaling) const {
    if (values.data != nullptr) return 0;
    return scaling.apply(smallest_normal<R>) * epsilon<R> * 2 * std::sqrt(static_cast<R>(order));
  }
};

}  // namespace verla::detail
