// The functions of the C API, on host memory.
#include "c/call.hpp"
#include "support/fixture.hpp"

namespace verla::testing {
namespace {

class SvdInC : public Fixture {
 protected:
  /// Packed matrices with their view.
  struct Doubles : std::vector<double> {
    Doubles(Index rows, Index cols, std::vector<double> entries = {}, Index count = 1)
        : std::vector<double>(entries.empty() ? std::vector<double>(rows * cols * count, 7) : std::move(entries)),
          view{data(), VERLA_FLOAT64, rows, cols, 1, rows, count, rows * cols} {}
    Doubles(const Doubles&) = delete;
    operator const verla_view*() const { return &view; }

    verla_view view;
  };

  static Verdict is_near(const std::vector<double>& got, const std::vector<double>& expected) {
    if (std::ranges::equal(got, expected, [](double x, double y) { return std::abs(x - y) < 1e-14; }))
      return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << ::testing::PrintToString(got);
  }

  verla_queue handle{queue, "under test"};
  std::array<verla_report, 2> reports{};
  verla_options options{sizeof(options), reports.data(), 0};
  Doubles tall{3, 2, {0, 3, 4, -2, 0, 0}};
};

TEST_P(SvdInC, GivesReducedOrFullFactorsOrTheValuesAlone) {
  for (const Index width : {2, 3}) {
    const Doubles u(3, width);
    const Doubles s(2, 1);
    const Doubles vh(2, 2);
    ASSERT_EQ(verla_svd(&handle, tall, u, s, vh, &options), VERLA_SUCCESS) << verla_message();
    EXPECT_TRUE(is_near(s, {5, 2}));
    EXPECT_TRUE(is_near({u[1] * vh[0], u[2] * vh[0], u[3] * vh[3]}, {0.6, 0.8, -1}));
    EXPECT_EQ(verla_check_svd(&handle, tall, u, s, vh, nullptr), VERLA_SUCCESS) << verla_message();
    EXPECT_EQ(verla_svd(&handle, tall, u, s, nullptr, nullptr), VERLA_INVALID_ARGUMENT);
  }
  const Doubles s(2, 1);
  ASSERT_EQ(verla_svd(&handle, tall, nullptr, s, nullptr, nullptr), VERLA_SUCCESS) << verla_message();
  EXPECT_TRUE(is_near(s, {5, 2}));
}

TEST_P(SvdInC, AFailedMemberIsNamedAndNothingIsWritten) {
  const Doubles s(1, 1, {}, 2);
  EXPECT_EQ(verla_svd(&handle, Doubles(1, 1, {1, NAN}, 2), nullptr, s, nullptr, &options), VERLA_NUMERICAL_ERROR);
  EXPECT_EQ(reports[0].verdict, VERLA_NOT_RUN);
  EXPECT_EQ(reports[1].verdict, VERLA_NON_FINITE_INPUT);
  EXPECT_TRUE(is_near(s, {7, 7}));
}

TEST_P(SvdInC, TheCheckGivesEachMemberItsVerdict) {
  const Doubles ones(1, 1, {1, 1}, 2);
  options.skip_check = 1;
  EXPECT_EQ(verla_check_svd(&handle, ones, ones, Doubles(1, 1, {1, 2}, 2), ones, &options), VERLA_NUMERICAL_ERROR);
  EXPECT_EQ(reports[0].verdict, VERLA_OK);
  EXPECT_EQ(reports[1].verdict, VERLA_CHECK_FAILED);
}

TEST_P(SvdInC, PolarHasItsFactorOnEitherSide) {
  const Doubles u(3, 2);
  const Doubles right(2, 2);
  const Doubles left(3, 3);
  ASSERT_EQ(verla_polar(&handle, VERLA_RIGHT, tall, u, right, nullptr), VERLA_SUCCESS) << verla_message();
  EXPECT_TRUE(is_near(u, {0, 0.6, 0.8, -1, 0, 0}));
  EXPECT_TRUE(is_near(right, {5, 0, 0, 2}));
  EXPECT_EQ(verla_polar(&handle, VERLA_LEFT, tall, u, right, nullptr), VERLA_INVALID_ARGUMENT);
  ASSERT_EQ(verla_polar(&handle, VERLA_LEFT, tall, u, left, nullptr), VERLA_SUCCESS) << verla_message();
  EXPECT_TRUE(is_near(left, {2, 0, 0, 0, 1.8, 2.4, 0, 2.4, 3.2}));
}

TEST_P(SvdInC, EitherToleranceCutsThePseudoInverse) {
  const Doubles x(2, 3);
  ASSERT_EQ(verla_pinv(&handle, tall, x, nullptr), VERLA_SUCCESS) << verla_message();
  EXPECT_TRUE(is_near(x, {0, -0.5, 0.12, 0, 0.16, 0}));
  const double half = 0.5;
  for (const auto& [rtol, atol] : {std::pair<const double*, double>(&half, 0), {nullptr, 3}}) {
    Index rank = 0;
    const verla_rank_options cut{sizeof cut, nullptr, 0, rtol, atol, &rank};
    ASSERT_EQ(verla_pinv(&handle, tall, x, &cut), VERLA_SUCCESS) << verla_message();
    EXPECT_TRUE(is_near(x, {0, 0, 0.12, 0, 0.16, 0}));
    EXPECT_EQ(rank, 1);
  }
  const verla_rank_options negative{sizeof negative, nullptr, 0, nullptr, -1, nullptr};
  EXPECT_EQ(verla_pinv(&handle, tall, x, &negative), VERLA_INVALID_ARGUMENT);
}

TEST_P(SvdInC, LeastSquaresGivesTheValuesAndCutsThemAtRcond) {
  const Doubles b(3, 1, {4, 7, 1});
  const Doubles x(2, 1);
  const Doubles s(2, 1);
  const Doubles norm(1, 1);
  ASSERT_EQ(verla_gelsd(&handle, tall, b, x, s, norm, nullptr), VERLA_SUCCESS) << verla_message();
  EXPECT_TRUE(is_near({x[0], x[1], s[0], s[1], norm[0]}, {1, -2, 5, 2, 5}));

  const double half = 0.5;
  Index rank = 0;
  const verla_lstsq_options cut{sizeof cut, nullptr, 0, &half, &rank};
  ASSERT_EQ(verla_lstsq(&handle, tall, b, x, &cut), VERLA_SUCCESS) << verla_message();
  EXPECT_TRUE(is_near(x, {1, 0}));
  EXPECT_EQ(rank, 1);
  ASSERT_EQ(verla_gelsd(&handle, tall, b, x, nullptr, nullptr, nullptr), VERLA_SUCCESS) << verla_message();
  EXPECT_TRUE(is_near(x, {1, -2}));
}

VERLA_INSTANTIATE(SvdInC, targets({Dtype::float64}));

}  // namespace
}  // namespace verla::testing
