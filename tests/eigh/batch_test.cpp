// Batches beyond the limits of a grid, and long runs of them.
#include "support/fixture.hpp"

namespace verla::testing {
namespace {

class Batches : public Fixture {};

TEST_P(Batches, TheLastMemberOfAHugeBatchIsNamedWhenItFails) {
  Dense a = generator.random(2, effort(65'537, 300, 33));
  a(1, 0, a.count - 1) = infinity;
  EXPECT_TRUE(
      throws<NumericalError>([&] { std::ignore = solve(a, {.reports = false}); }, {std::to_string(a.count - 1)}));
}

VERLA_INSTANTIATE(Batches, targets());

class LongRuns : public Fixture {};

// A missing barrier in rocSOLVER gave right values with orthonormal but wrong vectors, now and then.
TEST_P(LongRuns, NearlySingularBatchesOfChangingSizeAllPass) {
  const Index fused_order = tuning_of<EighTuning>(queue).fused_order;
  for (Index call = 0; call < effort(2000, 12, 2); ++call) {
    tuning_of<EighTuning>(queue).fused_order = call % 2 * fused_order;
    const Index n = 40 + call % 9;
    std::vector<Dense> members(1 + call % effort(7, 3, 2));
    for (Dense& member : members) member = generator.low_rank(n, n / 2) + identity(n) * 1e-13;
    const Dense a = stack(members);
    ASSERT_TRUE(passes(a, solve(a))) << "call " << call;
  }
}

VERLA_INSTANTIATE(LongRuns, targets({Dtype::float64}));

}  // namespace
}  // namespace verla::testing
