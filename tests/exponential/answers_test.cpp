// Exponentials that are known, and those that must be refused.
#include <iostream>

#include "contract/fixture.hpp"
#include "exponential/taylor.hpp"
#include "verify/specimens/exponential.hpp"
#include "verify/specimens/householder.hpp"

namespace verla::testing {
namespace {

class Expm : public Contract {
 protected:
  [[nodiscard]] Results exp_of(const Dense& a) const { return call("geexp", {a}); }

  /// Each entry on its own, to so many rounding errors.
  [[nodiscard]] Verdict gives(const Dense& a, const Dense& expected, double roundings) const {
    const Results results = exp_of(a);
    if (results.reports[0].status != Status::ok)
      return ::testing::AssertionFailure() << to_string(results.reports[0].status);
    for (std::size_t at = 0; const Number entry : rounded(expected, dtype).entries) {
      const Number found = results["x"].entries[at++];
      if (!(std::abs(found - entry) <= roundings * type.epsilon * std::abs(entry)))
        return ::testing::AssertionFailure() << found << " differs from " << entry << " by " << std::abs(found - entry);
    }
    return ::testing::AssertionSuccess();
  }

  /// One batch, whose members take different orders and squarings. The condition of each is about t.
  void expect_known(Index n, const std::vector<double>& times) {
    std::vector<KnownExponential> known;
    std::vector<Dense> inputs;
    known.reserve(times.size());
    inputs.reserve(times.size());
    for (const double t : times) inputs.push_back(known.emplace_back(n, type.complex, t).a);
    const Results results = exp_of(stack(inputs));
    for (std::size_t b = 0; b < times.size(); ++b) {
      const Dense& expected = known[b].x;
      const auto error = distance(results["x"].member(static_cast<Index>(b)), expected) / one_norm(expected);
      EXPECT_EQ(results.reports[b].status, Status::ok) << "order " << n << ", t = " << times[b];
      EXPECT_LT(error, check_limit<double>(n) / DBL_EPSILON * type.epsilon * std::max(1.0, times[b] / 4))
          << "order " << n << ", t = " << times[b];
    }
  }

  const double e = std::exp(1.0);
};

TEST_P(Expm, EachSideOfEveryTileAndCrossoverPasses) {
  for (const Index n : effort<Sizes>({1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 24, 25, 31, 32, 33, 63, 64, 65, 130, 257},
                                     {1, 4, 5, 9, 24, 25, 32, 33, 65}, {4, 9, 33}))
    expect_known(n, {3, 50});
}

// On a GPU the first leaves the queued products out, and the second needs more than are queued.
TEST_P(Expm, ALargeMatrixTakesNoSquaringOrMany) {
  for (const double t : {0.01, 2e4}) expect_known(effort(backend == Backend::cuda ? 330 : 70, 34, 5), {t, 0});
}

TEST_P(Expm, OneBatchTakesEveryOrderAndManySquarings) {
  on_both_routes([&] { expect_known(effort(23, 20, 5), {0, 1e-30, 1e-4, 1e-2, 0.2, 0.7, 2, 11, 2000}); });
}

// SciPy and Stan lost the slow mode of the first, and JAX failed on the next two.
TEST_P(Expm, StiffAndBadlyScaledMatricesKeepTheDigitsOfEachEntry) {
  const double wide = 0x1p60;
  const double fast = type.huge / 4;
  on_both_routes([&] {
    EXPECT_TRUE(gives(from_rows({{-1, 0}, {2000, -2000}}), from_rows({{1 / e, 0}, {2000 / (1999 * e), 0}}), 20));
    EXPECT_TRUE(gives(from_rows({{2, 1}, {1, 2}}) * -1e6, Dense(2, 2), 0));
    EXPECT_TRUE(gives(from_rows({{0, wide}, {1 / wide, 0}}),
                      from_rows({{std::cosh(1), wide * std::sinh(1)}, {std::sinh(1) / wide, std::cosh(1)}}), 8));
    EXPECT_TRUE(gives(from_rows({{0, 1}, {0, 0}}), from_rows({{1, 1}, {0, 1}}), 0));
    EXPECT_TRUE(gives(from_rows({{1, 1e17}, {0, -1}}), from_rows({{e, 1e17 * std::sinh(1)}, {0, 1 / e}}), 8));
    EXPECT_TRUE(gives(from_rows({{0, fast}, {0, 0}}), from_rows({{1, fast}, {0, 1}}), 0));
    EXPECT_TRUE(gives(from_rows({{-1e12, 0}, {1e12, 0}}), from_rows({{0, 0}, {1, 1}}), 20));
    EXPECT_TRUE(gives(from_rows({{-fast, 0}, {0, -fast}}), Dense(2, 2), 0));
  });
  EXPECT_TRUE(gives(from_rows({{-fast, 0}, {0, -1}}), from_rows({{0, 0}, {0, 1 / e}}), 20));
}

TEST_P(Expm, ResultsReachBothEndsOfTheRange) {
  const double top = std::floor(std::log(type.huge));
  const double bottom = std::floor(std::log(type.tiny)) - 2;
  const double least = type.tiny * type.epsilon;
  on_both_routes([&] {
    EXPECT_TRUE(gives(identity(3) * top, identity(3) * std::exp(top), 4 * top));
    EXPECT_TRUE(gives(identity(3) * bottom, identity(3) * std::exp(bottom), -4 * bottom));
    EXPECT_TRUE(gives(from_rows({{0, least}, {0, 0}}), from_rows({{1, least}, {0, 1}}), 0));
    EXPECT_TRUE(is_told(exp_of(identity(3) * (top + 1)), Status::out_of_range));
    EXPECT_TRUE(is_told(exp_of(Dense(3, 3, 1, type.huge)), Status::out_of_range));
  });
}

TEST_P(Expm, ALongRotationIsRightOrRefused) {
  const Number i(0, 1);
  const auto generator_of = [&](double angle) {
    return (type.complex ? from_rows({{0, i}, {i, 0}}) : from_rows({{0, 1}, {-1, 0}})) * angle;
  };
  on_both_routes([&] {
    EXPECT_TRUE(gives(generator_of(62), identity(2) * std::cos(62) + generator_of(std::sin(62)), 4 * 62));
    for (const double angle : {1 / type.epsilon, type.huge})
      EXPECT_TRUE(is_told(exp_of(generator_of(angle)), Status::singular)) << angle;
  });
}

// PyTorch returned numbers for both.
TEST_P(Expm, NanAndOverflowAreToldAloneAndInABatch) {
  const Dense with_nan = from_rows({{1, not_a_number}, {0, 1}});
  const Dense too_large = from_rows({{1, 1}, {1, type.single ? 200.0 : 2000.0}});
  on_both_routes([&] {
    EXPECT_TRUE(is_told(exp_of(with_nan), Status::non_finite_input));
    const Results results = exp_of(stack({with_nan, Dense(2, 2), too_large}));
    EXPECT_TRUE(is_told(results.member(0), Status::non_finite_input));
    EXPECT_EQ(results["x"].member(1).entries, identity(2).entries);
    EXPECT_TRUE(is_told(results.member(2), Status::out_of_range));
  });
}

// A = b·N − I for a full N whose square is zero. The entries of A are exact, and exp(A) = (I + b·N)/e.
TEST_P(Expm, TheEstimateCoversTheErrorOfAMatrixFarFromNormal) {
  on_both_routes([&] {
    for (const Index n : effort<Sizes>({2, 6, 40}, {2, 6}, {2})) {
      const Dense nilpotent =
          tabulate(n, n, [](Index i, Index j) { return (j % 2 == 0 ? 1.0 : -1.0) * (i < 2 ? 3 : 1); });
      std::vector<Dense> inputs;
      for (double b = 1.25; b * type.epsilon < 1e-2; b *= type.single ? 7 : 77)
        inputs.push_back(nilpotent * b + identity(n) * -1);
      const Results results = exp_of(stack(inputs));
      EXPECT_EQ(results.reports.front().status, Status::ok);
      EXPECT_EQ(results.reports.back().status, Status::singular);
      for (Index b = 0; const Report& report : results.reports) {
        const Results own = results.member(b);
        const Dense expected = (inputs[b++] + identity(n) * 2) * (1 / e);
        if (report.status == Status::ok) {
          EXPECT_LT(distance(own["x"], expected) / one_norm(expected), 4 * type.epsilon / report.rcond)
              << n << " " << b;
        } else {
          EXPECT_TRUE(is_told(own, Status::singular)) << n << " " << b;
        }
      }
    }
  });
}

TEST_P(Expm, HardFamiliesStayUnderHalfOfTheLimit) {
  double largest = 0;
  for (const Index n : effort<Sizes>({2, 4, 19, 70}, {4, 19}, {4})) {
    std::vector<Dense> inputs;
    for (const NamedMatrix& family : generator.families(n)) {
      const auto norm = static_cast<double>(one_norm(family.matrix * 0x1p-8));
      const Dense unit = norm > 1e-290 ? family.matrix * 0x1p-8 * (1 / norm) : family.matrix;
      for (const Dense& a : {unit * 30, unit * -1.4, upper_part(unit) * 9}) inputs.push_back(a);
    }
    for (const Report& report : exp_of(stack(inputs)).reports) {
      EXPECT_EQ(report.status, Status::ok) << n;
      largest = std::max(largest, report.residual / (std::sqrt(static_cast<double>(n)) * type.epsilon));
    }
  }
  std::cout << "largest residual: " << largest << " of 30\n";
  EXPECT_LT(largest, 15);
}

VERLA_INSTANTIATE(Expm, targets());

TEST(ExpmPlan, TheOrderAndTheSquaringsFollowTheNormsOfPowers) {
  const auto chosen = [](float norm, float square, float cube) {
    detail::TaylorPlan<float> plan{};
    plan.take_input(norm, 0);
    plan.take_square(square);
    if (plan.needs_cube()) plan.take_cube(cube);
    return std::pair(plan.order, plan.squarings);
  };
  EXPECT_EQ(chosen(-5, -10, -15), std::pair(4, 0));
  EXPECT_EQ(chosen(-1, -2, -3), std::pair(8, 0));
  EXPECT_EQ(chosen(10, 20, 30), std::pair(12, 10));
  EXPECT_EQ(chosen(60, 0, 60), std::pair(12, 0));     // its square is I
  EXPECT_EQ(chosen(20, 40, -126), std::pair(12, 0));  // its cube is zero
}

}  // namespace
}  // namespace verla::testing
