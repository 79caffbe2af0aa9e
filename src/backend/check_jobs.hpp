// Primitives of the check. A block of probes has at most probe_count columns and a row stride of 1. Long sums are
// WideSums.
#pragma once

#include <cstdint>

#include "backend/basic_jobs.hpp"
#include "backend/eigen_jobs.hpp"

namespace verla::detail {

/// x(i, k) = gaussian(seed, i·probe_count + k), for one matrix of probe_count columns, which the whole batch shares.
template <class T>
struct DrawProbes {
  MatrixView<T> x;
  std::uint64_t seed;
};

/// y = A·x for the scaled input, read afresh from the caller's memory, and the sum of squares of each row of A.
/// Both may be anything for a matrix that its survey refuses.
template <class T>
struct ProbeHermitian {
  HermitianInput<T> input;
  const Survey<Real<T>>* surveys;
  MatrixView<const T> x;
  MatrixView<T> y;
  VectorView<Real<T>> row_squares;
};

/// y = a·x, for any strides of a. It shares no code with Multiply, whose results it judges.
template <class T>
struct ProbeMatrix {
  Operand<T> a;  ///< It may have no columns.
  MatrixView<const T> x;
  MatrixView<T> y;
  const Survey<Real<T>>* surveys =
      nullptr;            ///< If not null, a is in the caller's scale, and is scaled as the input was.
  bool upper = false;     ///< Takes a as zero below its diagonal, whatever is there.
  bool subtract = false;  ///< y −= a·x instead.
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

/// Marks a survey `misplaced` unless, for each i, eigenvalue i of the tridiagonal matrix is within
/// placement_margin of values[i]: count(values[i] − margin) ≤ i < count(values[i] + margin).
template <class R>
struct VerifyEigenvalues {
  Tridiagonal<R> tridiagonal;
  VectorView<const R> values;
  Survey<R>* surveys;
  /// Bisection and a Sturm count are each exact for a matrix within a few ε of T, whatever its order.
  R tolerance = limit_factor * epsilon<R>;

  [[nodiscard]] VERLA_INLINE R placement_margin(Index b) const {
    const VectorView<const R> w = values.member(b);
    return tolerance * greater(R{1}, greater(std::abs(w[0]), std::abs(w[w.size - 1])));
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
