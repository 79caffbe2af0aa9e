// The public functions of C++ and of C.
#include "c/call.hpp"
#include "support/fixture.hpp"
#include "verla/exponential.hpp"

namespace verla::testing {
namespace {

class ExpmApi : public Fixture {
 protected:
  std::vector<float> a{0, 0, 3, 0};
  const std::vector<float> expected{1, 0, 3, 1};
  const MatrixView<float> view = column_major(a.data(), 2, 2);
};

TEST_P(ExpmApi, TheValueLevelReturnsItsResultOrThrowsTheCause) {
  EXPECT_EQ(expm(queue, view).x.to_host(), expected);
  EXPECT_EQ(expm(queue, view, {.check = false}).report.status, Status::unchecked);
  EXPECT_TRUE(throws<InvalidArgument>([&] { expm(queue, view.columns(0, 1)); }, {"expm", "square"}));
  a[0] = 100;
  EXPECT_TRUE(throws<NumericalError>([&] { expm(queue, view); }, {"expm", "out_of_range"}));
}

TEST_P(ExpmApi, TheQueueLevelWorksInTheScratchThatItAsksFor) {
  force_tuning_down(queue);
  const Matrix<float> given(queue, view);
  const Matrix<float> x(queue, 2, 2);
  const Buffer scratch(queue, geexp_scratch_size<float>(queue, 2));
  geexp<float>(queue, given, x, {.scratch = scratch}).wait();
  EXPECT_EQ(x.to_host(), expected);
}

TEST_P(ExpmApi, InCTheResultMayLieOverA) {
  verla_queue handle{queue, "under test"};
  const verla_view matrix = verla_column_major(a.data(), VERLA_FLOAT32, 2, 2);
  ASSERT_EQ(verla_expm(&handle, &matrix, &matrix, nullptr), VERLA_SUCCESS) << verla_message();
  EXPECT_EQ(a, expected);
  EXPECT_EQ(verla_expm(&handle, &matrix, nullptr, nullptr), VERLA_INVALID_ARGUMENT);
  a[0] = 100;
  EXPECT_EQ(verla_expm(&handle, &matrix, &matrix, nullptr), VERLA_NUMERICAL_ERROR);
}

VERLA_INSTANTIATE(ExpmApi, targets({Dtype::float32}));

}  // namespace
}  // namespace verla::testing
