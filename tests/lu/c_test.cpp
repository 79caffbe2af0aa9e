// The functions of the C API, on host memory.
#include "c/call.hpp"
#include "lu/fixture.hpp"

namespace verla::testing {
namespace {

class LuInC : public Fixture {
 protected:
  using Doubles = std::vector<double>;

  static verla_view view(Doubles& x, Index rows, Index cols, Index count = 1) {
    return {x.data(), VERLA_FLOAT64, rows, cols, 1, rows, count, rows * cols};
  }

  verla_queue handle{queue, "under test"};
  std::array<verla_report, 2> reports{};
  std::array<Index, 2> indices{7, 7};
  std::array<double, 2> rconds{7, 7};
  verla_lu_options options{sizeof(options), reports.data(), 0, indices.data(), rconds.data(), nullptr, 0, 0};
  std::array<Index, 2> pivots{};
  verla_view exchanges = verla_column_major(pivots.data(), VERLA_INT64, 2, 1);
};

TEST_P(LuInC, FactorsAndSolvesInPlaceInEitherForm) {
  Doubles a{1, 2, 3, 4};
  const verla_view matrix = view(a, 2, 2);
  ASSERT_EQ(verla_lu_factor(&handle, &matrix, &matrix, &exchanges, &options), VERLA_SUCCESS) << verla_message();
  EXPECT_EQ(a, (Doubles{2, 0.5, 4, 1}));
  EXPECT_EQ(pivots, (std::array<Index, 2>{1, 1}));
  EXPECT_EQ(indices[0], -1);
  EXPECT_TRUE(std::isnan(rconds[0]));
  for (auto [form, b] : {std::pair(VERLA_PLAIN, Doubles{7, 10}), std::pair(VERLA_TRANSPOSED, Doubles{5, 11})}) {
    const verla_view sides = view(b, 2, 1);
    ASSERT_EQ(verla_lu_solve(&handle, form, &matrix, &exchanges, &sides, &sides, &options), VERLA_SUCCESS);
    EXPECT_EQ(b, (Doubles{1, 2}));
    EXPECT_TRUE(0.01 < rconds[0] && rconds[0] < 1) << rconds[0];
  }
}

TEST_P(LuInC, AZeroPivotIsNamedAndIsNoFailure) {
  Doubles a{1, 2, 2, 4};
  const verla_view matrix = view(a, 2, 2);
  ASSERT_EQ(verla_lu_factor(&handle, &matrix, &matrix, &exchanges, &options), VERLA_SUCCESS) << verla_message();
  EXPECT_EQ(indices[0], 1);
}

TEST_P(LuInC, ASingularMemberIsNamedWithItsRcondUnlessThatIsAllowed) {
  const Doubles given{0, 1, 2, 0, 1, 1, 1, 1 + 0x1p-52};
  Doubles a = given;
  const verla_view matrices = view(a, 2, 2, 2);
  EXPECT_EQ(verla_inv(&handle, &matrices, &matrices, &options), VERLA_NUMERICAL_ERROR);
  EXPECT_EQ(reports[1].verdict, VERLA_SINGULAR);
  EXPECT_TRUE(0 < rconds[1] && rconds[1] < 0x1p-52) << rconds[1];
  EXPECT_EQ(a, given);

  const double least = 0;
  options.rcond = &least;
  ASSERT_EQ(verla_inv(&handle, &matrices, &matrices, &options), VERLA_SUCCESS) << verla_message();
  EXPECT_EQ(a, (Doubles{0, 0.5, 1, 0, 0x1p52 + 1, -0x1p52, -0x1p52, 0x1p52}));
}

TEST_P(LuInC, OnlySolveTakesAStructure) {
  Doubles a{1, 1, NAN, 1};
  Doubles b{1, 3};
  const verla_view matrix = view(a, 2, 2);
  const verla_view sides = view(b, 2, 1);
  EXPECT_EQ(verla_solve(&handle, &matrix, &sides, &sides, nullptr), VERLA_NUMERICAL_ERROR);
  options.assume = VERLA_LOWER_TRIANGULAR;
  ASSERT_EQ(verla_solve(&handle, &matrix, &sides, &sides, &options), VERLA_SUCCESS) << verla_message();
  EXPECT_EQ(b, (Doubles{1, 2}));
  EXPECT_EQ(verla_inv(&handle, &matrix, &matrix, &options), VERLA_INVALID_ARGUMENT);

  options.assume = VERLA_POSITIVE_DEFINITE;
  options.triangle = VERLA_LOWER;
  EXPECT_EQ(verla_solve(&handle, &matrix, &sides, &sides, &options), VERLA_NUMERICAL_ERROR);
  EXPECT_EQ(reports[0].verdict, VERLA_NOT_POSITIVE_DEFINITE);
  EXPECT_EQ(indices[0], 1);
}

TEST_P(LuInC, ADeterminantOutOfRangeHasALogarithm) {
  Doubles a{1, 2, 3, 4, 0x1p600, 0, 0, 0x1p600};
  Doubles values(2);
  Doubles logarithms(2);
  const verla_view first = view(a, 2, 2);
  const verla_view value = view(values, 1, 1);
  ASSERT_EQ(verla_det(&handle, &first, &value, nullptr), VERLA_SUCCESS) << verla_message();
  EXPECT_EQ(values[0], -2);

  const verla_view matrices = view(a, 2, 2, 2);
  const verla_view both = view(values, 1, 1, 2);
  const verla_view sizes = view(logarithms, 1, 1, 2);
  const verla_options plain{sizeof(plain), reports.data(), 0};
  EXPECT_EQ(verla_det(&handle, &matrices, &both, &plain), VERLA_NUMERICAL_ERROR);
  EXPECT_EQ(reports[1].verdict, VERLA_OUT_OF_RANGE);
  EXPECT_EQ(verla_slogdet(&handle, &matrices, &both, &both, &plain), VERLA_INVALID_ARGUMENT);
  ASSERT_EQ(verla_slogdet(&handle, &matrices, &both, &sizes, &plain), VERLA_SUCCESS) << verla_message();
  EXPECT_EQ(values, (Doubles{-1, 1}));
  EXPECT_DOUBLE_EQ(logarithms[1], 1200 * std::numbers::ln2);
}

VERLA_INSTANTIATE(LuInC, targets({Dtype::float64}));

}  // namespace
}  // namespace verla::testing
