// The public functions of C++ and of C.
#include "c/call.hpp"
#include "cholesky/fixture.hpp"

namespace verla::testing {
namespace {

class FunctionApi : public Fixture {
 protected:
  using Floats = std::vector<float>;

  static Floats diagonal(float first, float second) { return {first, 0, 0, second}; }

  Floats a = diagonal(4, 0);
  const MatrixView<float> view = column_major(a.data(), 2, 2);
};

TEST_P(FunctionApi, TheValueLevelReturnsItsResults) {
  EXPECT_EQ(sqrtmh(queue, view).x.to_host(), diagonal(2, 0));
  EXPECT_EQ(powmh(queue, view, -1, {.shift = 4}).x.to_host(), diagonal(0.125, 0.25));
  EXPECT_FLOAT_EQ(logmh(queue, view, {.atol = 1}).x.to_host()[0], std::log(4.0F));
  EXPECT_FLOAT_EQ(expmh(queue, view).x.to_host()[3], 1);
  const auto [x, ranks, report] = pinvh(queue, view, {.check = false});
  EXPECT_EQ(x.to_host(), diagonal(0.25, 0));
  EXPECT_EQ(ranks, Sizes{1});
  EXPECT_EQ(report.status, Status::unchecked);
  a[3] = -1e-7;
  EXPECT_EQ(funmh(queue, view, [](double value) { return 1 + std::sqrt(value); }).x.to_host(), diagonal(3, 1));
}

TEST_P(FunctionApi, TheQueueLevelWorksInTheScratchThatItAsksFor) {
  force_tuning_down(queue);
  const Matrix<float> given(queue, view);
  const Matrix<float> x(queue, 2, 2);
  const Vector<Index> ranks(queue, 1);
  const Buffer scratch(queue, hefun_scratch_size<float>(queue, 2));
  hefun<float>(queue, given, {.exponent = -0.5, .rtol = 0.1}, x, ranks, {.scratch = scratch}).wait();
  EXPECT_EQ(x.to_host(), diagonal(0.5, 0));
}

TEST_P(FunctionApi, FailuresAndMisuseAreThrownWithTheirCause) {
  EXPECT_TRUE(throws<NumericalError>([&] { logmh(queue, view); }, {"logmh", "singular"}));
  EXPECT_TRUE(
      throws<NumericalError>([&] { funmh(queue, view, [](double x) { return 1 / x; }); }, {"funmh", "out_of_range"}));
  EXPECT_TRUE(throws<NumericalError>([&] { funmh(queue, view, [](double x) { return std::exp(-1e17 * x); }); },
                                     {"funmh", "singular"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { powmh(queue, view, infinity); }, {"powmh", "exponent"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { pinvh(queue, view, {.rtol = not_a_number}); }, {"pinvh", "rtol"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { expmh(queue, view, {.atol = 1}); }, {"expmh", "no cut-off"}));
}

TEST_P(FunctionApi, InCTheResultMayLieOverA) {
  verla_queue handle{queue, "under test"};
  const verla_view matrix = verla_column_major(a.data(), VERLA_FLOAT32, 2, 2);
  EXPECT_EQ(verla_hermitian_function(&handle, VERLA_POWER, -0.5, &matrix, &matrix, nullptr), VERLA_NUMERICAL_ERROR);
  Index rank = 7;
  verla_function_options options{};
  options.size = sizeof options;
  options.ranks = &rank;
  ASSERT_EQ(verla_hermitian_function(&handle, VERLA_PSEUDO_INVERSE, NAN, &matrix, &matrix, &options), VERLA_SUCCESS);
  EXPECT_EQ(a, diagonal(0.25, 0));
  EXPECT_EQ(rank, 1);
  double step = 2;
  const auto add = [](double x, void* by) { return x + *static_cast<double*>(by); };
  EXPECT_EQ(verla_funmh(&handle, add, &step, &matrix, &matrix, &options), VERLA_INVALID_ARGUMENT);
  ASSERT_EQ(verla_funmh(&handle, add, &step, &matrix, &matrix, nullptr), VERLA_SUCCESS) << verla_message();
  EXPECT_EQ(a, diagonal(2.25, 2));
}

VERLA_INSTANTIATE(FunctionApi, targets({Dtype::float32}));

}  // namespace
}  // namespace verla::testing
