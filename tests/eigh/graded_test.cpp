// Eigenvalues far below the norm, where the entries determine them: decoupled blocks, and graded matrices.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include "support/fixture.hpp"
#include "support/sabotage.hpp"
#include "verify/specimens/tunings.hpp"

namespace verla::testing {
namespace {

Dense diagonal_of(const std::vector<double>& entries) {
  const auto n = static_cast<Index>(entries.size());
  return tabulate(n, n, [&](Index i, Index j) { return i == j ? entries[i] : 0.0; });
}

Dense beside(const Dense& a, const Dense& b) {
  return tabulate(a.rows + b.rows, a.rows + b.rows, [&](Index i, Index j) {
    return std::max(i, j) < a.rows ? a(i, j) : std::min(i, j) >= a.rows ? b(i - a.rows, j - a.rows) : 0.0;
  });
}

Dense reordered(const Dense& a, const std::vector<Index>& order) {
  return tabulate(a.rows, a.rows, [&](Index i, Index j) { return a(order[i], order[j]); });
}

/// As it is, reversed, and shuffled.
std::vector<Dense> in_three_orders(const Dense& a) {
  std::vector<Index> order(a.rows);
  std::iota(order.rbegin(), order.rend(), 0);
  const Dense reversed = reordered(a, order);
  std::ranges::shuffle(order, std::mt19937_64(a.rows));
  return {a, reversed, reordered(a, order)};
}

/// The eigenvalues below x, by Sylvester's law. Elimination keeps its errors in proportion to each row.
Index count_below(const Dense& a, long double x) {
  std::vector<std::complex<long double>> m(a.entries.begin(), a.entries.end());
  const Index n = a.rows;
  Index negative = 0;
  for (Index k = 0; k < n; ++k) {
    const long double pivot = m[k * n + k].real() - x;
    negative += pivot < 0 ? 1 : 0;
    for (Index j = k + 1; j < n; ++j) {
      const std::complex<long double> factor = std::conj(m[k * n + j]) / pivot;
      for (Index i = j; i < n; ++i) m[j * n + i] -= m[k * n + i] * factor;
    }
  }
  return negative;
}

class SmallEigenvalues : public Fixture {
 protected:
  /// For one thread, a row to a thread, and the blocked path.
  [[nodiscard]] Sizes orders() const {
    return effort<Sizes>({3, 4, 20, both_paths.back(), 150}, {3, 9, both_paths.back()}, {3, 6, both_paths.back()});
  }

  /// Calls judge(answer) with vectors and without. The vectors must pass as usual.
  void solve_both_ways(const Dense& a, const std::function<void(const Answer&)>& judge, Request request = {}) const {
    for (const bool vectors : {true, false}) {
      SCOPED_TRACE(::testing::Message() << "n = " << a.rows << (vectors ? "" : ", values only"));
      request.vectors = vectors;
      const Answer answer = solve(a, request);
      for (const Report& report : answer.reports) EXPECT_EQ(report.status, Status::ok);
      EXPECT_TRUE(!vectors || passes(a, answer));
      judge(answer);
    }
  }

  /// Every member has these eigenvalues, each within this share of itself.
  void expect_values(const Dense& a, std::vector<double> expected, double share, const Request& request = {}) const {
    std::ranges::sort(expected);
    const auto judge = [&](const Answer& answer) {
      for (Index b = 0; b < a.count; ++b) {
        for (Index j = 0; j < a.rows; ++j)
          ASSERT_NEAR(answer.values(j, 0, b).real(), expected[j], share * std::abs(expected[j])) << j << " of " << b;
      }
    };
    solve_both_ways(a, judge, request);
  }

  [[nodiscard]] double in_type(double x) const { return rounded(Dense(1, 1, 1, x), dtype)(0, 0).real(); }

  /// Of weakly correlated variables whose deviations fall from 1 to 10^−decades.
  Dense covariance(Index n, double decades) {
    const Dense x = generator.gaussian(n, 20 * n);
    const Dense c = times_adjoint(x, x) * (0.05 / static_cast<double>(n));
    const auto deviation = [&](Index i) {
      return std::pow(10.0, -decades * static_cast<double>(i) / static_cast<double>(n - 1));
    };
    return rounded(
        hermitian_part(tabulate(n, n, [&](Index i, Index j) { return c(i, j) * deviation(i) * deviation(j); })), dtype);
  }

  void expect_digits(const Dense& a) const {
    const long double share = type.single ? 1e-3 : 1e-10;  // what LAPACK's worst matrices of this kind keep
    solve_both_ways(a, [&](const Answer& answer) {
      for (const Index j : {Index{0}, a.rows / 3}) {
        const long double value = answer.values(j, 0).real();
        EXPECT_LE(count_below(a, value * (1 - share)), j) << value;
        EXPECT_GT(count_below(a, value * (1 + share)), j) << value;
      }
    });
  }
};

TEST_P(SmallEigenvalues, ThoseOfADiagonalMatrixAreExact) {
  for (const Index n : orders()) {
    for (const double outlier : {type.single ? 1e9 : 1e20, -type.huge}) {
      std::vector<double> entries(n);
      std::iota(entries.begin(), entries.end(), 0);
      entries[0] = in_type(outlier);
      expect_values(stack(in_three_orders(diagonal_of(entries))), entries, 0);
    }
  }
}

TEST_P(SmallEigenvalues, ADiagonalMayHaveZerosAndSpanTheWholeRange) {
  const double least = type.tiny * type.epsilon;
  const std::vector<double> ends{type.huge, 3 * least, -type.tiny / 3, 0, least, 1.0 / 3, -type.huge / 7};
  for (const Index n : orders()) {
    std::vector<double> entries(n);
    for (Index i = 0; i < n; ++i) entries[i] = in_type(ends[i % std::ssize(ends)]);
    expect_values(diagonal_of(entries), entries, 0, {.triangle = Triangle::upper});
  }
}

TEST_P(SmallEigenvalues, ASubsetFindsThemWithTheirVectors) {
  for (const Index n : {Index{9}, Index{33}, both_paths.back()}) {
    std::vector<double> entries(n);
    std::iota(entries.begin(), entries.end(), 0);
    entries[0] = type.single ? 1e9 : 1e20;
    const Dense a = diagonal_of(entries);
    for (const Subset& subset : {Subset{ValueInterval{0, 5.5}}, Subset{IndexRange{0, 4}}}) {
      const Answer answer = solve_by_value(queue, dtype, a, {.subset = subset});
      EXPECT_TRUE(identical(answer.values, tabulate(5, 1, [](Index i, Index) { return static_cast<double>(i + 1); })));
      for (Index j = 0; j < answer.vectors.cols; ++j) EXPECT_EQ(std::abs(answer.vectors(j + 1, j)), 1);
      EXPECT_TRUE(
          identical(solve_by_value(queue, dtype, a, {.vectors = false, .subset = subset}).values, answer.values));
    }
  }
}

TEST_P(SmallEigenvalues, ADecoupledBlockIsSolvedOnItsOwnScale) {
  for (const Index n : orders()) {
    // Its eigenvalues are all of one size, so each is known to a few ε.
    const Index m = n - 1;
    const Dense block = m == 2 ? laplacian(m) : laplacian(m) + identity(m);
    for (const auto& [large, small] : {std::pair{1e17, 1.0}, {type.huge / 2, type.tiny * 64}}) {
      std::vector<double> expected{in_type(large)};
      for (Index j = 1; j <= m; ++j) {
        const double angle = static_cast<double>(j) * std::numbers::pi / static_cast<double>(n);
        expected.push_back(small * (block(0, 0).real() - 2 * std::cos(angle)));
      }
      const Dense a = stack(in_three_orders(beside(diagonal_of({expected[0]}), block * small)));
      expect_values(a, expected, 30 * std::sqrt(static_cast<double>(n)) * type.epsilon);
    }
  }
}

TEST_P(SmallEigenvalues, TheVectorsOfADecoupledBlockAreItsOwn) {
  for (const Index n : both_paths) {
    const Dense block = generator.random(n - 3);
    const Dense large = rounded((generator.random(3) + identity(3) * 10) * 1e30, dtype);
    const Answer answer = solve(beside(large, block));
    const Dense values = tabulate(n - 3, 1, [&](Index i, Index) { return answer.values(i, 0); });
    const Dense vectors = tabulate(n - 3, n - 3, [&](Index i, Index j) { return answer.vectors(i + 3, j); });
    EXPECT_TRUE(passes(block, {values, vectors, answer.reports}));
  }
}

// Finite element codes fix a node by adding a huge number to its diagonal entry.
TEST_P(SmallEigenvalues, APenaltyOnTheDiagonalCutsAChain) {
  for (const Index n : both_paths) {
    Dense a = laplacian(n) + identity(n);
    const double penalty = in_type(type.single ? 1e30 : 1e60);
    const Index cut = n / 3;
    a(cut, cut) = penalty;
    std::vector<double> expected{penalty};
    for (const Index m : {cut, n - cut - 1}) {
      for (Index j = 1; j <= m; ++j)
        expected.push_back(3 - 2 * std::cos(static_cast<double>(j) * std::numbers::pi / static_cast<double>(m + 1)));
    }
    expect_values(a, expected, 30 * std::sqrt(static_cast<double>(n)) * type.epsilon);
  }
}

TEST_P(SmallEigenvalues, AGradedCovarianceKeepsItsDigitsInAnyOrder) {
  for (const Index n : effort<Sizes>({3, 8, 20, 80}, {3, 20}, {3, 6})) {
    // Divide and conquer keeps the digits of a narrower range than QL.
    for (const double decades : {5.0, type.single ? (n > 20 ? 7.0 : 8.0) : (n > 20 ? 15.0 : 50.0)}) {
      for (const Dense& a : in_three_orders(covariance(n, decades))) expect_digits(a);
    }
  }
}

// A small batch, which an idle GPU solves by Jacobi's method.
TEST_P(SmallEigenvalues, MatricesOfRankOneConvergeOverTheWholeRange) {
  const Index n = effort(32, 32, 6);
  const double decades = std::log10(type.huge) / 2 - 2;
  std::mt19937_64 engine(1);
  std::uniform_real_distribution<double> exponent(-decades, decades);
  for (Index round = 0; round < effort(10, 1, 1); ++round) {
    std::vector<Dense> members(effort(100, 2, 1));
    for (Dense& a : members) {
      const Dense d = tabulate(n, 1, [&](Index, Index) { return std::pow(10.0, exponent(engine)); });
      a = rounded(times_adjoint(d, d), dtype);
    }
    for (const Report& report : solve(stack(members)).reports) EXPECT_EQ(report.status, Status::ok);
  }
}

TEST_P(SmallEigenvalues, EveryPathKeepsThoseDigits) {
  const Dense graded = in_three_orders(covariance(effort(70, 20, 7), 5)).back();
  const Dense a = rounded(beside(graded, covariance(5, 1) * 1e20), dtype);
  force_full_device(tuning_of(queue));
  expect_digits(a);
  force_tuning_down(queue);
  expect_digits(a);
  queue = open_queue(backend);
  force_two_stages(queue);
  expect_digits(a);
}

TEST_P(SmallEigenvalues, AGradedNeighbourInTheBatchChangesNoBit) {
  force_full_device(tuning_of(queue));
  for (const Index n : {Index{3}, both_paths.front(), both_paths.back()}) {
    const Dense even = generator.random(n);
    const Dense graded = covariance(n, 5);
    const Answer mixed = solve(stack({even, graded}));
    EXPECT_TRUE(same_bits(mixed.member(0), solve(stack({even, even})).member(0)));
    EXPECT_TRUE(same_bits(mixed.member(1), solve(stack({graded, graded})).member(1)));
  }
}

TEST_P(SmallEigenvalues, AStepOfTheArrangementThatDidNotRunIsCaught) {
  force_tuning_down(queue);
  const Dense a = in_three_orders(covariance(9, 5))[1];
  for (const char* fault : {"LoadArranged", "ScaleBack", "PermuteRows"}) {
    const Sabotage sabotage(queue, dtype, fault);
    for (const bool vectors : {true, false})
      EXPECT_TRUE(is_refused(solve(a, {.vectors = vectors, .scratch = ScratchFill::junk}), Status::check_failed));
  }
}

TEST_P(SmallEigenvalues, TheVectorsOfTheIdentityAreTheIdentity) {
  for (const Index n : effort<Sizes>({1, 3, 8, 32, 48, 128, 129, 300}, {3, 8, 48, 77}, {3, 48})) {
    const Answer answer = solve(identity(n));
    EXPECT_EQ(answer.vectors.entries, identity(n).entries) << "n = " << n;
  }
}

VERLA_INSTANTIATE(SmallEigenvalues, targets());

}  // namespace
}  // namespace verla::testing
