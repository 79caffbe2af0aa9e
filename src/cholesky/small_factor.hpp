// Cholesky's method for a matrix that one crew holds in fast memory: a CPU thread on its stack, or a warp in shared
// memory with a lane to a row.
//
// Column j is lⱼⱼ = √sⱼ and lᵢⱼ = sᵢ / lⱼⱼ, where sᵢ = aᵢⱼ − Σ lᵢₖ·conj(lⱼₖ) over k < j. See Golub and Van Loan, Matrix
// Computations, section 4.2.
#pragma once

#include "cholesky/scales.hpp"
#include "cholesky/tuning.hpp"
#include "hermitian/rows.hpp"
#include "runtime/crew.hpp"

namespace verla::detail {

template <class T>
struct SmallSquare {
  /// Odd, so that neither a row nor a column crowds into one bank of shared memory.
  static constexpr int stride = max_small_cholesky_order + 1;

  T entries[max_small_cholesky_order * stride];

  VERLA_INLINE T& operator()(Index i, Index j) { return entries[static_cast<int>(i) + static_cast<int>(j) * stride]; }
};

/// Replaces the lower triangle with its factor, and returns n or the first pivot that is not positive. The syncs
/// publish the pivot, let all read it before it becomes its root, and publish the column.
template <class Crew, class T>
VERLA_INLINE Index factor_square(const Crew& crew, SmallSquare<T>& a, Index n) {
  crew.sync();
  for (int j = 0; j < n; ++j) {
    for_own_rows(crew, j, n, [&](Index i) {
      T rest = a(i, j);
      for (int k = 0; k < j; ++k) rest = add_product(rest, -a(i, k), conjugate(a(j, k)));
      a(i, j) = rest;
    });
    crew.sync();
    const Real<T> pivot = real_part(a(j, j));
    if (!(pivot > 0)) return j;
    const Real<T> root = std::sqrt(pivot);
    crew.sync();
    for_own_rows(crew, j, n, [&](Index i) { a(i, j) = i == j ? make_scalar<T>(root) : a(i, j) / root; });
    crew.sync();
  }
  return n;
}

/// Factors a diagonal block of a larger matrix, unless an earlier one has broken down.
template <class T>
struct FactorLeaf {
  using Work = SmallSquare<T>;

  MatrixView<T> a;
  Index first;        ///< The block's place in that matrix.
  Index* breakdowns;  ///< As LAPACK's info: zero, or one more than the pivot that is not positive.

  [[nodiscard]] TaskGrid grid() const { return {1, a.count, a.rows * a.rows * a.rows / 6}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Work& work) const {
    if (breakdowns[b] != 0) return;
    const MatrixView<T> block = a.member(b);
    for (Index j = 0; j < a.rows; ++j) for_own_rows(crew, j, a.rows, [&](Index i) { work(i, j) = block(i, j); });
    const Index accepted = factor_square(crew, work, a.rows);
    for (Index j = 0; j < a.rows; ++j) for_own_rows(crew, j, a.rows, [&](Index i) { block(i, j) = work(i, j); });
    if (accepted < a.rows && crew.lane() == 0) breakdowns[b] = first + accepted + 1;
  }
};

/// What survey_input finds, for the first member. `row_largest` is room for n numbers, which all may reuse afterwards.
template <class Crew, class T>
VERLA_INLINE Survey<Real<T>> survey_square(const Crew& crew, const HermitianInput<T>& input, Real<T>* row_largest) {
  using R = Real<T>;
  const Index n = input.view.rows;
  Survey<R> survey{};
  for (Index j = 0; j < n; ++j) for_own_rows(crew, 0, n, [&](Index i) { input.inspect(i, j, survey); });
  survey.largest = crew.reduce(survey.largest, [](R x, R y) { return greater_magnitude(x, y); });
  survey.asymmetry = crew.reduce(survey.asymmetry, [](R x, R y) { return greater_magnitude(x, y); });
  if (survey.asymmetry == 0 || survey.input_status() != Status::ok) return survey;

  if (first_row_where(crew, n, [&](Index i) { return is_small_row(input, i, survey.largest); }) < n)
    survey.grading = Grading::graded;
  if (!is_in_doubt(survey, n)) return survey;
  for_own_rows(crew, 0, n, [&](Index i) { row_largest[i] = largest_in_row(Alone{}, input, i); });
  crew.sync();
  if (first_row_where(crew, n, [&](Index i) { return !is_hermitian_row(Alone{}, input, row_largest, i); }) < n)
    survey.asymmetric_row = 1;
  crew.sync();
  return survey;
}

/// All of potrf for a matrix of order at most max_small_cholesky_order, with no scratch, unless it has a report.
/// `factor` may be the input.
template <class T>
struct FactorSmallCholesky {
  using R = Real<T>;

  struct Work {
    SmallSquare<T> l;
    R scales[max_small_cholesky_order];

    [[nodiscard]] VERLA_INLINE T scaled_entry(const HermitianInput<T>& a, Index i, Index j) const {
      return a.entry(i, j, PairScaling<R>{scales[i], scales[j]});
    }
  };

  HermitianInput<T> input;
  MatrixView<T> factor;
  bool upper;
  bool check;
  Report* reports;

  [[nodiscard]] TaskGrid grid() const { return {1, factor.count, factor.rows * factor.rows * (factor.rows + 12) / 3}; }
  [[nodiscard]] VERLA_INLINE bool is_done(Index b) const { return reports[b].status != Status::not_run; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Work& work) const {
    const HermitianInput<T> a = input.member(b);
    const Survey<R> survey = survey_square(crew, a, work.scales);
    Report report = judge_unmeasured(survey, true);
    if (report.status == Status::unchecked) {
      load(crew, a, work);
      const Index accepted = factor_square(crew, work.l, factor.rows);
      if (accepted < factor.rows) {
        report = {Status::not_positive_definite, NAN, NAN, static_cast<std::int32_t>(accepted)};
      } else if (check) {
        report = measure(crew, a, survey, work);
      }
    }
    crew.sync();  // all have read the input
    store(crew, succeeded(report.status), work, factor.member(b));
    if (crew.lane() == 0) reports[b] = report;
  }

  /// The exact ‖Ã − L̃·L̃ᴴ‖, with A read afresh and the sums in the opposite order.
  template <class Crew>
  VERLA_INLINE static Report measure(const Crew& crew, const HermitianInput<T>& a, const Survey<R>& survey,
                                     Work& work) {
    const Index n = a.view.rows;
    R matrix = 0;
    R residual = 0;
    for (int j = 0; j < n; ++j) {
      for_own_rows(crew, j, n, [&](Index i) {
        T product{};
        for (int k = j; k >= 0; --k) product = add_product(product, work.l(i, k), conjugate(work.l(j, k)));
        const T entry = work.scaled_entry(a, i, j);
        const R places = i == j ? 1 : 2;
        matrix += places * squared_modulus(entry);
        residual += places * squared_modulus(entry - product);
      });
    }
    const auto plus = [](R x, R y) { return x + y; };
    Report report = judge(survey, {crew.reduce(matrix, plus), crew.reduce(residual, plus), 0, 1, 1, 0}, n, 1, true);
    report.orthogonality = NAN;
    return report;
  }

 private:
  template <class Crew>
  VERLA_INLINE static void load(const Crew& crew, const HermitianInput<T>& a, Work& work) {
    const Index n = a.view.rows;
    for_own_rows(crew, 0, n, [&](Index i) { work.scales[i] = root_scale(real_part(a.view(i, i))); });
    crew.sync();
    for (Index j = 0; j < n; ++j) for_own_rows(crew, j, n, [&](Index i) { work.l(i, j) = work.scaled_entry(a, i, j); });
  }

  template <class Crew>
  VERLA_INLINE void store(const Crew& crew, bool good, const Work& work, MatrixView<T> to) const {
    const auto copy = UnscaledFactor<T>{{work.scales, to.rows}, upper}.between(
        {work.l.entries, to.rows, to.rows, 1, SmallSquare<T>::stride}, to);
    for (Index j = 0; j < to.rows; ++j)
      for_own_rows(crew, 0, to.rows, [&](Index i) { copy.to(i, j) = good ? copy.entry(i, j) : not_a_number<T>(); });
  }
};

}  // namespace verla::detail
