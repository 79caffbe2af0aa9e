// All of potrs for a factor that one crew holds in fast memory. cholesky/system.hpp has the mathematics.
#pragma once

#include "cholesky/small_factor.hpp"
#include "cholesky/system.hpp"
#include "numerics/quotient.hpp"

namespace verla::detail {

/// For an order of at most max_small_cholesky_order, with no scratch. The columns go one after another. `x` may be `b`.
template <class T>
struct SolveSmallCholesky {
  using R = Real<T>;

  struct Work {
    SmallSquare<T> l;
    T y[max_small_cholesky_order];
    T z[max_small_cholesky_order];
    T rebuilt[max_small_cholesky_order];
    R row_largest[max_small_cholesky_order];
    R column_squares[max_small_cholesky_order];
  };

  StoredFactor<T> factor;
  MatrixView<const T> b;
  MatrixView<T> x;
  bool check;
  Report* reports;

  [[nodiscard]] TaskGrid grid() const { return {1, x.count, 2 * x.rows * x.rows * (x.cols + 1)}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index member, Work& work) const {
    const Index n = x.rows;
    const EquilibratedFactor<T> scaled{factor.member(member), {work.row_largest, n}};
    const R largest = load(crew, scaled, b.member(member), work);
    const FactorProfile<R> profile = scaled.profile(crew, check ? work.column_squares : nullptr);
    R verdict = 0;
    for (Index j = 0; j < x.cols; ++j) {
      const RightSide<T> side(crew, scaled, profile, b.member(member).column(j));
      side.load(crew, work.y);
      substitute(crew, work);
      if (check) multiply_back(crew, work);
      const R own = side.deliver(crew, work.y, check ? work.z : nullptr, work.rebuilt, x.member(member).column(j));
      verdict = greater_magnitude(verdict, magnitude(own));
      crew.sync();
    }
    const Report report = judge_system(largest, profile.breakdown, n, verdict, check);
    for (Index j = 0; j < x.cols && !succeeded(report.status); ++j)
      for_own_rows(crew, 0, n, [&](Index i) { x.member(member)(i, j) = not_a_number<T>(); });
    if (crew.lane() == 0) reports[member] = report;
  }

 private:
  /// Returns the largest entry of the factor and the right sides.
  template <class Crew>
  VERLA_INLINE R load(const Crew& crew, const EquilibratedFactor<T>& scaled, MatrixView<const T> sides,
                      Work& work) const {
    const R largest = largest_of_rows(crew, x.rows, [&](Index i) {
      work.row_largest[i] = largest_of_rows(Alone{}, i + 1, [&](Index j) { return scaled.stored(i, j); });
      for (Index j = 0; j <= i; ++j) work.l(i, j) = scaled.entry(i, j);
      return greater_magnitude(work.row_largest[i],
                               largest_of_rows(Alone{}, x.cols, [&](Index j) { return sides(i, j); }));
    });
    crew.sync();
    for_own_rows(crew, 0, check ? x.rows : 0, [&](Index j) {
      work.column_squares[j] = 0;
      for (Index i = j; i < x.rows; ++i) work.column_squares[j] += scaled.checked_square(i, j, work.l(i, j));
    });
    crew.sync();
    return largest;
  }

  /// From y to z = L̃⁻¹·y, and back to y = L̃⁻ᴴ·z. Each sync publishes the entry that is divided next.
  template <class Crew>
  VERLA_INLINE void substitute(const Crew& crew, Work& work) const {
    for (Index k = 0; k < x.rows; ++k) {
      crew.sync();
      const T solved = quotient(work.y[k], work.l(k, k));
      if (crew.lane() == 0) work.z[k] = solved;
      for_own_rows(crew, k + 1, x.rows, [&](Index i) { work.y[i] = add_product(work.y[i], -work.l(i, k), solved); });
    }
    for (Index k = x.rows - 1; k >= 0; --k) {
      crew.sync();
      const T solved = quotient(work.z[k], conjugate(work.l(k, k)));
      if (crew.lane() == 0) work.y[k] = solved;
      for_own_rows(crew, 0, k, [&](Index i) { work.z[i] = add_product(work.z[i], -conjugate(work.l(k, i)), solved); });
    }
    crew.sync();
  }

  /// The check's two products. Each sync publishes the vector that the next one reads.
  template <class Crew>
  VERLA_INLINE void multiply_back(const Crew& crew, Work& work) const {
    normalize_column(crew, x.rows, work.y, work.rebuilt);
    crew.sync();
    for_own_rows(crew, 0, x.rows, [&](Index j) {
      T sum{};
      for (Index i = j; i < x.rows; ++i) sum = add_product(sum, conjugate(work.l(i, j)), work.rebuilt[i]);
      work.z[j] = sum;
    });
    crew.sync();
    for_own_rows(crew, 0, x.rows, [&](Index i) {
      T sum{};
      for (Index j = i; j >= 0; --j) sum = add_product(sum, work.l(i, j), work.z[j]);
      work.rebuilt[i] = sum;
    });
  }
};

}  // namespace verla::detail
