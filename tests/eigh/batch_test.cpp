// Batches beyond the limits of a grid, and long runs of them.
#include "support/fixture.hpp"

namespace verla::testing {
namespace {

class Batches : public Fixture {};

TEST_P(Batches, EveryMemberOfAHugeBatchPasses) {
  const Sizes counts = dtype == Dtype::float32 ? Sizes{65'535, 65'536, 65'537, 1'000'000} : Sizes{65'537};
  for (const Index count : effort<Sizes>(counts, {255, 257}, {33})) EXPECT_TRUE(solves(generator.random(3, count)));
}

TEST_P(Batches, AHugeBatchPassesOnTheBlockedPath) {
  tuning_of<EighTuning>(queue).fused_order = 0;
  tuning_of<TridiagonalTuning>(queue).leaf_order = 2;
  // Room for the whole batch at once, so that no piece hides its size from the kernels.
  if (backend != Backend::cpu) tuning_of(queue).piece_bytes = Index{1} << 32;
  EXPECT_TRUE(solves(generator.random(3, effort(65'537, 67, 5))));
}

TEST_P(Batches, TheLastMemberOfAHugeBatchIsNamedWhenItFails) {
  Dense a = generator.random(2, effort(65'537, 300, 33));
  a(1, 0, a.count - 1) = infinity;
  const Problem problem(queue, dtype, a, {.reports = false});
  EXPECT_TRUE(throws<NumericalError>([&] { problem.launch(queue).wait(); }, {std::to_string(a.count - 1)}));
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
