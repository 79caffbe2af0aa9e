// Matrices whose scale or structure has defeated other eigensolvers.
#include <cmath>
#include <numbers>

#include "support/fixture.hpp"

namespace verla::testing {
namespace {

class Scale : public Fixture {};

// cuSOLVER returns NaN for these in complex64: the squares of the small entries underflow.
TEST_P(Scale, EntriesGradedOver25DecadesStayFinite) {
  for (const Index n : effort<Sizes>({8, 32, 48, 200}, {8, 32, 48}, {8})) {
    const Dense a = stack({generator.graded(n, 12.5, false), generator.graded(n, 12.5, true)});
    for (const Triangle triangle : {Triangle::lower, Triangle::upper}) EXPECT_TRUE(solves(a, {.triangle = triangle}));
  }
}

// A deflation tolerance that does not scale with the matrix fails this.
TEST_P(Scale, TheLaplacianHasItsClosedFormAtEveryScale) {
  const Index n = effort(300, 40, 33);
  const Dense spectrum = tabulate(n, 1, [n](Index j, Index) {
    return 2 - 2 * std::cos(static_cast<double>(j + 1) * std::numbers::pi / static_cast<double>(n + 1));
  });
  const Dense unscaled = laplacian(n);
  for (int k = 0; k <= 60; k += effort<int>(1, 4, 60)) {
    SCOPED_TRACE(k);
    const double scale = std::ldexp(1.0, -k);
    const Dense a = unscaled * scale;
    const Answer answer = solve(a);
    EXPECT_TRUE(has_spectrum(a, answer, spectrum * scale));
    if (k % 20 != 0) continue;
    EXPECT_TRUE(passes(a, answer));
    EXPECT_TRUE(has_spectrum(a, solve(a, {.vectors = false}), spectrum * scale));
  }
}

TEST_P(Scale, AnEigenvalueBeyondTheRangeIsReported) {
  for (const Index n : both_paths) {
    for (const double sign : {1.0, -1.0}) {
      const Dense a = rounded(Dense(n, n, 1, sign * type.huge / 2), dtype);
      EXPECT_TRUE(is_refused(solve(a), Status::out_of_range));
      EXPECT_TRUE(is_refused(solve(a, {.vectors = false}), Status::out_of_range));
      EXPECT_TRUE(is_refused(solve(a, {.check = false}), Status::out_of_range));
    }
  }
}

TEST_P(Scale, EigenvaluesNearTheLargestNumberPass) {
  for (const Index n : both_paths) {
    const auto spectrum = [&](Index j) { return (j % 2 == 0 ? 0.9 : -0.9) * type.huge; };
    EXPECT_TRUE(solves(rounded(tabulate(n, n, [&](Index i, Index j) { return i == j ? spectrum(j) : 0.0; }), dtype)));
    EXPECT_TRUE(solves(rounded(Dense(n, n, 1, 0.9 * type.huge / static_cast<double>(n)), dtype)));
  }
}

// In float32 the entries are near 1e-43. The same matrix in the normal range gives the expected answer.
TEST_P(Scale, SubnormalEntriesAreRightToTheirSpacingAndRaiseNoAlarm) {
  const double spacing = type.tiny * type.epsilon;
  const double lift = std::ldexp(1.0, 100);
  for (const Index n : both_paths) {
    const Dense a = rounded(generator.random(n) * (70 * spacing), dtype);
    const Answer lifted = solve(a * lift);
    const Answer full = solve(a);
    EXPECT_TRUE(passes(a * lift, {lifted.values, full.vectors, full.reports}));
    EXPECT_EQ(check_factors(queue, dtype, a, full).status, Status::ok);
    for (const Answer& answer : {full, solve(a, {.vectors = false})}) {
      EXPECT_EQ(answer.reports[0].status, Status::ok);
      for (Index j = 0; j < n; ++j)
        EXPECT_LE(std::abs(answer.values(j, 0) * lift - lifted.values(j, 0)), spacing * lift);
    }
  }
}

VERLA_INSTANTIATE(Scale, targets());

class SinglePrecision : public Fixture {};

// The statistics of a Shampoo optimiser.
TEST_P(SinglePrecision, AGramMatrixWithMostRowsZeroPasses) {
  EXPECT_TRUE(solves(generator.low_rank(effort(2048, 256, 40), 8, 0.9)));
}

VERLA_INSTANTIATE(SinglePrecision, targets({Dtype::float32}));

}  // namespace
}  // namespace verla::testing
