// The functions of the C API, on host memory.
#include "c/call.hpp"
#include "cholesky/fixture.hpp"

namespace verla::testing {
namespace {

class CholeskyInC : public Fixture {
 protected:
  using Doubles = std::vector<double>;

  static verla_view view(Doubles& x, Index cols, Index count = 1) {
    return {x.data(), VERLA_FLOAT64, 2, cols, 1, 2, count, 2 * cols};
  }

  verla_queue handle{queue, "under test"};
  std::array<verla_report, 2> reports{};
  std::array<Index, 2> indices{7, 7};
  verla_cholesky_options options{sizeof(options), reports.data(), 0, indices.data(), 0, 0, nullptr, nullptr};
};

TEST_P(CholeskyInC, FactorsAndSolvesInPlace) {
  Doubles a{4, NAN, 2, 10};
  Doubles b{8, 22};
  const verla_view matrix = view(a, 2);
  const verla_view sides = view(b, 1);
  options.triangle = VERLA_UPPER;
  options.upper = 1;
  ASSERT_EQ(verla_cholesky(&handle, &matrix, &matrix, nullptr, &options), VERLA_SUCCESS) << verla_message();
  EXPECT_EQ(a, (Doubles{2, 0, 1, 3}));
  EXPECT_EQ(indices[0], -1);
  ASSERT_EQ(verla_cho_solve(&handle, &matrix, &sides, &sides, &options), VERLA_SUCCESS) << verla_message();
  EXPECT_EQ(b, (Doubles{1, 2}));
}

TEST_P(CholeskyInC, ASingularMemberIsNamedWithItsPivotOrGetsItsRank) {
  const Doubles given{4, 0, 0, 1, 1, 2, 2, 4};
  Doubles a = given;
  const verla_view matrices = view(a, 2, 2);
  EXPECT_EQ(verla_cholesky(&handle, &matrices, &matrices, nullptr, &options), VERLA_NUMERICAL_ERROR);
  EXPECT_EQ(reports[1].verdict, VERLA_NOT_POSITIVE_DEFINITE);
  EXPECT_EQ(indices, (std::array<Index, 2>{-1, 1}));
  EXPECT_EQ(a, given);

  Sizes pivots(4);
  Sizes ranks(2);
  const verla_view order{pivots.data(), VERLA_INT64, 2, 1, 1, 2, 2, 2};
  options.ranks = ranks.data();
  EXPECT_EQ(verla_cholesky(&handle, &matrices, &matrices, nullptr, &options), VERLA_INVALID_ARGUMENT);
  ASSERT_EQ(verla_cholesky(&handle, &matrices, &matrices, &order, &options), VERLA_SUCCESS) << verla_message();
  EXPECT_EQ(a, (Doubles{2, 0, 0, 1, 2, 1, 0, 0}));
  EXPECT_EQ(pivots, (Sizes{0, 1, 1, 0}));
  EXPECT_EQ(ranks, (Sizes{2, 1}));
}

VERLA_INSTANTIATE(CholeskyInC, targets({Dtype::float64}));

}  // namespace
}  // namespace verla::testing
