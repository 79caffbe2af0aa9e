// Least squares where the rank is hard to tell, rows differ in weight, or entries span the range of the type.
#include <algorithm>
#include <numeric>

#include "qr/least_squares_fixture.hpp"
#include "support/sabotage.hpp"

namespace verla::testing {
namespace {

/// The largest error of an entry, as a share of that entry.
double relative_error(const Dense& x, const std::vector<double>& expected) {
  double worst = all_finite(x) ? 0 : infinity;
  for (Index j = 0; j < x.rows; ++j) worst = std::max(worst, std::abs(x(j, 0) / expected.at(j) - 1.0));
  return worst;
}

class LstsqRank : public LstsqFixture {
 protected:
  /// Columns t, t + d, d and 1, where t starts at `origin`, and b = i.
  void expect_exact_fit_of_times(Index m, double origin) {
    const Dense a = tabulate(m, 4, [&](Index i, Index j) {
      const double t = origin + 100 * static_cast<double>(i);
      const double d = std::array{3, 1, 4, 2}.at(i % 4);
      return std::array{t, t + d, d, 1.0}.at(j);
    });
    const Dense b = tabulate(m, 1, [](Index i, Index) { return static_cast<double>(i); });
    const Dense x = solution(a, b, 3);
    // Rounding errors of t are this share of d.
    const double blur = 64 * type.epsilon * origin;
    EXPECT_LT(relative_error(x, {1.0 / 150, 1.0 / 300, -1.0 / 300, -origin / 100}), blur) << m << " rows";
    EXPECT_LT(residual_of(a, x, b), blur * std::sqrt(static_cast<double>(m)) / 100) << m << " rows";
  }
};

TEST_P(LstsqRank, ManyRowsDoNotHideATrendInYears) {
  const Index m = effort(550'000, 1500, 100);
  const Dense a = tabulate(m, 2, [](Index i, Index j) { return j == 0 ? 1.0 : static_cast<double>(2020 + i % 5); });
  const Dense b = tabulate(m, 1, [](Index i, Index) { return static_cast<double>(3 * (i % 5 - 2)); });
  constexpr double condition = 3000;
  EXPECT_LT(relative_error(solution(a, b, 2), {-6066, 3}), 8 * condition * type.epsilon);
}

TEST_P(LstsqRank, DummyVariablesAndTheirInterceptAreDependentInAnyNumberOfRows) {
  const Index m = effort(type.single ? 2'100'000 : 60'000, 1500, 90);
  const Dense a = tabulate(m, 4, [](Index i, Index j) { return j == 3 || j == i % 3 ? 1.0 : 0.0; });
  const Dense b = tabulate(m, 1, [](Index i, Index) { return static_cast<double>(1 + 4 * (i % 3)); });
  EXPECT_LT(relative_error(solution(a, b, 3), {-2.75, 1.25, 5.25, 3.75}), 100 * type.epsilon);
}

TEST_P(LstsqRank, RoundedProductsOfThinMatricesHaveTheirRank) {
  for (const auto& [m, n] : effort<Shapes>({{100'000, 6}, {300, 120}, {20, 200}}, {{300, 6}, {8, 12}}, {{9, 6}})) {
    for (const Index rank : {Index{1}, std::min(m, n) / 2})
      EXPECT_TRUE(all_finite(solution(times(gaussian(m, rank), gaussian(rank, n)), gaussian(m, 1), rank)));
  }
}

TEST_P(LstsqRank, ARidgeKeepsTheFullRankOfAKernel) {
  const Index n = effort(500, 24, 12);
  constexpr double ridge = 1e-4;
  const Dense a = tabulate(n, n, [&](Index i, Index j) {
    const double gap = 4 * static_cast<double>(i - j) / static_cast<double>(n);
    return std::exp(-gap * gap) + (i == j ? ridge : 0);
  });
  // Alternating signs are all but orthogonal to the smooth kernel, so A⁻¹·b is nearly b over the ridge.
  const Dense b = tabulate(n, 1, [](Index i, Index) { return i % 2 == 0 ? 1.0 : -1.0; });
  const double energy = times(conjugate_transpose(b), solution(a, b, n))(0, 0).real();
  EXPECT_NEAR(energy * ridge / static_cast<double>(n), 1, 0.01 + 4 / static_cast<double>(n));
}

TEST_P(LstsqRank, KahansMatrixLosesOneColumn) {
  const Index n = type.single ? 50 : 120;
  const Dense a = kahan(n, n, 1.2);
  const Dense b(n, 1, 1, 1.0);
  on_both_routes([&] { EXPECT_LT(residual_of(a, solution(a, b, n - 1), b), 4); });
}

TEST_P(LstsqRank, NoFormOfKahansMatrixIsFittedWorseThanByItsLeadingColumns) {
  for (const Index n : effort<Sizes>({30, 90, 200}, {24}, {12})) {
    for (const double angle : effort<std::vector<double>>({0.3, 0.8, 1.2, 1.4}, {0.4}, {0.2})) {
      const Dense square = kahan(n, n, angle);
      const Dense graded = scale_columns(square, [](Index j) { return std::pow(0.9, static_cast<double>(j)); });
      for (const Dense& a : {square, conjugate_transpose(square), kahan(n - 3, n, angle), graded}) {
        const Trial call = fit(a, Dense(a.rows, 1, 1, 1.0));
        const Results answer = run(call);
        const Results simpler = run(fit(leading_block(a, a.rows, 4), call.given.inputs[1]));
        EXPECT_TRUE(is_right(call, answer)) << "angle " << angle;
        EXPECT_LE(residual_of(call.given.inputs[0], answer["x"], call.given.inputs[1]),
                  simpler["residual_norms"](0, 0).real())
            << call.describe() << ", angle " << angle;
      }
    }
  }
}

// No rank is the one right answer here, but the check must not take any for a fault.
TEST_P(LstsqRank, SingularValuesThatFadeIntoRoundingRaiseNoAlarm) {
  for (const Shape shape : effort<Shapes>({{20, 20}, {200, 30}, {12, 60}}, {{16, 14}}, {{9, 8}})) {
    const auto sampled = [&](const std::function<double(double, double)>& entry) {
      return tabulate(shape.rows, shape.cols,
                      [&](Index i, Index j) { return entry(static_cast<double>(i + 1), static_cast<double>(j)); });
    };
    const auto m = static_cast<double>(shape.rows);
    for (const Dense& a : {sampled([](double i, double j) { return 1 / (i + j); }),
                           sampled([&](double i, double j) { return std::pow(i / m, j); }),
                           sampled([&](double i, double j) { return std::pow(3 * i / m, j); })}) {
      EXPECT_TRUE(works(fit(a, gaussian(a.rows, 1))));
      EXPECT_TRUE(works(fit(a, times(a, gaussian(a.cols, 1)))));
    }
  }
}

TEST_P(LstsqRank, TheShortestFitOfUnixTimesIsExact) {
  expect_exact_fit_of_times(4, type.single ? 1700 : 1.7e9);
  expect_exact_fit_of_times(200, type.single ? 1700 : 1.7e12);
}

TEST_P(LstsqRank, AShorterSolutionIsNotWorthALargerResidual) {
  const Trial call = fit(many_powers(), gaussian(8, 1));
  const Results answer = run(call);
  EXPECT_TRUE(is_right(call, answer));
  EXPECT_LT(residual_of(call.given.inputs[0], answer["x"], call.given.inputs[1]),
            residual_of(call.given.inputs[0], Dense(60, 1), call.given.inputs[1]));
}

VERLA_INSTANTIATE(LstsqRank, targets());

class LstsqScale : public LstsqFixture {
 protected:
  /// Calls visit(a, b) for several orders of the rows.
  template <class Visit>
  void in_any_order(const Dense& a, const Dense& b, Visit visit) {
    std::vector<Index> order(a.rows);
    std::iota(order.begin(), order.end(), 0);
    for (Index turn = 0; turn < effort(8, 2, 1); ++turn) {
      const auto reordered = [&](const Dense& x) {
        return tabulate(x.rows, x.cols, [&](Index i, Index j) { return x(order[i], j); });
      };
      std::ranges::shuffle(order, engine);
      visit(reordered(a), reordered(b));
    }
  }

  std::mt19937_64 engine{1};
  const double far = type.single ? 1e30 : 1e200;
  const std::vector<double> weights{1e6, 1e18, far};
  const double accuracy = 200 * type.epsilon;
};

TEST_P(LstsqScale, AWeightedConstraintLeavesTheLightRowsTheirSay) {
  for (const double w : weights) {
    in_any_order(from_rows({{w, w}, {1, 0}, {0, 1}}), column_of({0, 1, -1}), [&](const Dense& a, const Dense& b) {
      EXPECT_LT(relative_error(solution(a, b, 2), {1, -1}), accuracy) << "weight " << w;
    });
  }
}

TEST_P(LstsqScale, ARepeatedConstraintOnSomeVariablesCountsOnce) {
  for (const double weight : weights) {
    const double w = std::exp2(std::round(std::log2(weight)));
    // Nearest to (1, 2, 5) on the plane x₀ + 3·x₁ = 17.
    in_any_order(from_rows({{w, 3 * w, 0}, {7 * w, 21 * w, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}),
                 column_of({17 * w, 119 * w, 1, 2, 5}), [&](const Dense& a, const Dense& b) {
                   EXPECT_LT(relative_error(solution(a, b, 3), {2, 5, 5}), accuracy + 1 / (w * w)) << "weight " << w;
                 });
  }
}

TEST_P(LstsqScale, AHeavyRowThatFixesOneVariableDoesNotDrownTheOthers) {
  for (const double w : weights) {
    in_any_order(from_rows({{w, 0}, {1, 1}, {0, 1}}), column_of({w, 2, 5}), [&](const Dense& a, const Dense& b) {
      EXPECT_LT(relative_error(solution(a, b, 2), {1, 3}), accuracy + 4 / (w * w)) << "weight " << w;
    });
  }
}

TEST_P(LstsqScale, WeightsChangeNoConsistentSolutionAndNoRank) {
  const Index m = effort(3000, 40, 12);
  constexpr Index n = 6;
  for (const Index rank : {n, n - 2}) {
    const Dense basis = orthonormal(n, rank);
    const Dense x = times(basis, gaussian(rank, 1));
    // Three rows of three weights, and then the light ones.
    const auto weight = [&](Index i) { return i < 3 ? std::pow(far, static_cast<double>(3 - i) / 3) : 1; };
    const Dense weighted = conjugate_transpose(scale_columns(times(basis, gaussian(rank, m)), weight));
    on_both_routes([&] {
      in_any_order(weighted, times(weighted, x), [&](const Dense& a, const Dense& b) {
        EXPECT_LT(distance(solution(a, b, rank), x), 10 * accuracy * one_norm(x)) << "rank " << rank;
      });
    });
  }
}

TEST_P(LstsqScale, EntriesMaySpanTheRangeOfTheType) {
  const double near = 1 / far;
  const Dense ends = column_of({far, near});
  EXPECT_LT(relative_error(solution(from_rows({{far, 0}, {0, near}}), ends, 2), {1, 1}), accuracy);
  EXPECT_LT(relative_error(solution(from_rows({{0, 1}, {1, 0}}), ends, 2), {near, far}), accuracy);
  EXPECT_LT(relative_error(solution(from_rows({{far, far}, {near, -near}}), column_of({3 * far, near}), 2), {2, 1}),
            accuracy);
  EXPECT_LT(relative_error(solution(from_rows({{near, 0}, {0, 1}, {near, 0}}), column_of({near, far, 3 * near}), 2),
                           {2, far}),
            accuracy);
  // A small column that depends on a large one.
  EXPECT_LT(relative_error(solution(from_rows({{far, 0, near}, {0, near, near}}), column_of({3, 2}), 2),
                           {2 * near, far, far}),
            accuracy);
}

TEST_P(LstsqScale, AResidualFarBelowTheRestOfBIsStillMeasured) {
  const Results answer = run(fit(from_rows({{1}, {0}}), column_of({far, 1 / far})));
  EXPECT_LT(relative_error(answer["residual_norms"], {1 / far}), accuracy);
}

TEST_P(LstsqScale, AResultBeyondEitherEndOfTheRangeIsRefused) {
  const double huge = 0.9 * type.huge;
  for (const Trial& call :
       {fit(from_rows({{far}}), column_of({1 / far})), fit(from_rows({{far, far}}), column_of({1 / far})),
        fit(from_rows({{1}, {1}}), column_of({huge, -huge}))})
    EXPECT_TRUE(is_told(run(call), Status::out_of_range)) << call.describe();
}

VERLA_INSTANTIATE(LstsqScale, targets());

class BrokenLstsq : public LstsqFixture {
 protected:
  void expect_caught(const Trial& call, auto fault) const {
    EXPECT_TRUE(works(call));
    const Sabotage sabotage(queue, dtype, fault);
    EXPECT_TRUE(is_told(run(call), Status::check_failed)) << call.describe();
  }

  /// Of rank 3, with a right-hand side in the span of its first column, so that any rank fits it.
  Trial dependent(Index m, double weakest) {
    const Dense u = scale_columns(orthonormal(m, 3), [&](Index j) { return j == 2 ? weakest : 1; });
    return fit(times_adjoint(u, orthonormal(4, 3)), leading_block(u, m, 1));
  }

  const Sizes heights = effort<Sizes>({8, 200'000}, {8, 1100}, {8});
};

TEST_P(BrokenLstsq, ARankThatIsTooLowIsCaught) {
  for (const Index m : heights) expect_caught(dependent(m, 5e-4), Fault::rank_too_low);
}

TEST_P(BrokenLstsq, ARankThatIsTooHighIsCaught) {
  for (const Index m : heights) expect_caught(dependent(m, 1), Fault::rank_too_high);
}

TEST_P(BrokenLstsq, ADependenceThatStaysHiddenIsCaught) {
  const Index n = type.single ? 22 : 46;
  const Dense a = tabulate(n, n, [](Index i, Index j) {
    return (i == j ? 1.0 : i < j ? -1.25 : 0.0) * std::exp2(-4.0 * static_cast<double>(j));
  });
  expect_caught(fit(a, Dense(n, 1, 1, 1.0)), "RevealRank");
}

TEST_P(BrokenLstsq, AMinimiserThatIsNotTheShortestIsCaught) {
  for (const Index m : heights) expect_caught(dependent(m, 1), Fault::longer_solution);
}

TEST_P(BrokenLstsq, ASolutionThatFitsWorseThanASimplerOneIsCaught) {
  expect_caught(fit(many_powers(), gaussian(8, 1)), Fault::reckless_solution);
}

VERLA_INSTANTIATE(BrokenLstsq, targets());

}  // namespace
}  // namespace verla::testing
