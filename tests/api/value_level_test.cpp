// eigh and eigvalsh: their results, their input, and what they throw.
#include "support/fixture.hpp"

namespace verla::testing {
namespace {

class ValueLevel : public Fixture {};

TEST_P(ValueLevel, SolvesInputOnTheDeviceAndLeavesItAlone) {
  for (const Index n : {Index{0}, both_paths.front(), both_paths.back()}) {
    const Dense a = generator.random(n, 2);
    const Answer full = solve_by_value(queue, dtype, a, {.triangle = Triangle::lower, .input = Layout::padded_rows});
    EXPECT_TRUE(passes(a, full));
    EXPECT_TRUE(has_spectrum(a, solve_by_value(queue, dtype, a, {.vectors = false}), full.values));
  }
}

TEST_P(ValueLevel, SolvesInputInHostMemory) {
  const Dense a = generator.random(9, 2);
  const Answer expected = solve(a);
  ASSERT_TRUE(passes(a, expected));
  for (const Layout layout : all_layouts) {
    const GuardedArray host(Queue(Device::cpu()), dtype, a, layout);
    dispatch(dtype, [&]<class T>() {
      const auto [w, v, report] = eigh(queue, MatrixView<const T>(host.view<T>()));
      const std::vector<T> vectors = v.to_host();
      EXPECT_EQ(report.status, Status::ok);
      EXPECT_TRUE(std::vector<Number>(vectors.begin(), vectors.end()) == expected.vectors.entries);
    });
  }
}

TEST_P(ValueLevel, ReportsUncheckedWithTheCheckOff) {
  const Dense a = generator.random(7);
  EXPECT_TRUE(passes(a, solve_by_value(queue, dtype, a, {.check = false}), Status::unchecked));
}

TEST_P(ValueLevel, NamesEveryMemberThatFailed) {
  Dense a = generator.random(5, 14);
  a(3, 1, 11) = not_a_number;
  a(3, 1, 12) += 1;
  try {
    solve_by_value(queue, dtype, rounded(a, dtype));
    FAIL() << "nothing was thrown";
  } catch (const NumericalError& error) {
    EXPECT_TRUE(mentions(error.what(), {"eigh", "11", "non_finite_input", "12", "not_hermitian", "triangle"}));
    ASSERT_EQ(error.failures().size(), 2);
    EXPECT_EQ(error.failures()[0].index, 11);
    EXPECT_EQ(error.failures()[0].report.status, Status::non_finite_input);
    EXPECT_EQ(error.failures()[1].index, 12);
    EXPECT_EQ(error.failures()[1].report.status, Status::not_hermitian);
  }
}

TEST_P(ValueLevel, AFailureIsThrownOnlyOnce) {
  const Dense a(2, 2, 1, not_a_number);
  EXPECT_TRUE(throws<NumericalError>([&] { solve_by_value(queue, dtype, a, {.vectors = false}); }, {"eigvalsh"}));
  EXPECT_NO_THROW(queue.wait());
}

VERLA_INSTANTIATE(ValueLevel, targets());

}  // namespace
}  // namespace verla::testing
