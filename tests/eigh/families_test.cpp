// The twenty hard families, and the orders at which the solver changes its path.
#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "backends/gpu/kernels.hpp"
#include "support/fixture.hpp"

namespace verla::testing {
namespace {

class Families : public Fixture {
 protected:
  void expect_alone_and_batched(Index n) {
    const std::vector<NamedMatrix> families = generator.families(n);
    ASSERT_EQ(families.size(), family_count);
    EXPECT_TRUE(solves(stack(families)));
    for (Index k = 0; k < family_count; k += effort(1, 1, 10)) {
      EXPECT_TRUE(solves(families[k].matrix)) << families[k].name;
    }
  }
};

TEST_P(Families, PassAloneAndInAMixedBatch) {
  for (const Index n : effort<Sizes>({2, 3, 8, 31, 32, 48, 70, 200}, {3, 8, 32, 48}, {8, 34}))
    expect_alone_and_batched(n);
}

TEST_P(Families, PassAsIfInALargeBatch) {
  tuning_of(queue).busy_threads = 0;
  for (const Index n : effort<Sizes>({8, 32, largest_fused_order(tuning_of(queue), dtype)}, {13}, {8}))
    EXPECT_TRUE(solves(stack(generator.families(n))));
}

TEST_P(Families, PassWithTinyBlocks) {
  force_tuning_down(queue);
  for (const Index n : effort<Sizes>({2, 8, 32, 48, 100}, {8, 26}, {8})) expect_alone_and_batched(n);
}

TEST_P(Families, PassInTwoStages) {
  force_two_stages(queue);
  for (const Index n : effort<Sizes>({8, 48, 200}, {35}, {4})) EXPECT_TRUE(solves(stack(generator.families(n))));
}

TEST_P(Families, PassWhenSpreadOverGroups) {
  if (tuning_of(queue).together_groups == 0) GTEST_SKIP() << "its groups cannot all run at once";
  force_spreading(queue);
  for (const Index n : effort<Sizes>({8, 48, 200}, {13}, {8})) expect_alone_and_batched(n);
}

VERLA_INSTANTIATE(Families, targets());

class Orders : public Fixture {
 protected:
  /// The sizes around each entry of the queue's tuning.
  [[nodiscard]] std::set<Index> boundaries(Index largest) const {
    const TridiagonalTuning& table = tuning_of<TridiagonalTuning>(queue);
    return around_edges({largest_fused_order(tuning_of(queue), dtype), table.panel_width, table.leaf_order,
                         2 * table.panel_width, 2 * table.leaf_order, table.unblocked_order,
                         tuning_of<HouseholderTuning>(queue).reflector_block, tuning_of(queue).worker_order},
                        largest);
  }
};

TEST_P(Orders, EverySmallOrderPasses) {
  for (Index n = 0; n <= effort(70, 34, 5); ++n) EXPECT_TRUE(solves(generator.random(n, 3)));
}

TEST_P(Orders, TheLargestFusedOrdersPassAloneAndSideBySide) {
  if (backend == Backend::emulator)
    tuning_of<EighTuning>(queue).fused_order = EighTuning(detail::gpu::default_tuning()).fused_order;
  EXPECT_TRUE(solves(generator.random(largest_fused_order(tuning_of(queue), dtype))));
  tuning_of(queue).busy_threads = 0;  // so any batch is large, and each group takes as many matrices as fit
  const Index largest = largest_fused_order(tuning_of(queue), dtype);
  for (const Index n : {Index{5}, largest / 2, largest}) EXPECT_TRUE(solves(generator.random(n, 1 + 224 / n)));
}

TEST_P(Orders, TheWidestLastPanelPassesAloneAndAfterAnother) {
  const Index widest = dispatch(dtype, []<class T>() { return detail::max_resident_order<T>; });
  for (const Index n : effort<Sizes>({widest, widest + 1}, {widest + 1}, {backend == Backend::cuda ? widest + 1 : 33}))
    EXPECT_TRUE(solves(generator.random(n)));
}

TEST_P(Orders, EverySmallOrderPassesWithTinyBlocks) {
  force_tuning_down(queue);
  for (Index n = 0; n <= effort(50, 25, 4); ++n) EXPECT_TRUE(solves(generator.random(n, 3)));
}

TEST_P(Orders, EachSideOfEveryBandPassesInTwoStages) {
  force_two_stages(queue);
  for (const Index n : effort<Sizes>({1, 2, 3, 31, 32, 33, 34, 63, 64, 65, 66, 96, 97, 129, 161, 600},
                                     {1, 2, 32, 33, 65, 130}, {2, imitates_a_gpu(backend) ? 34 : 131}))
    EXPECT_TRUE(solves(generator.random(n)));
}

TEST_P(Orders, ABandTooLongForTheDeviceIsChasedThroughMemory) {
  force_two_stages(queue);
  if (std::exchange(tuning_of(queue).together_groups, 0) == 0) GTEST_SKIP() << "it has no other way";
  for (const Index n : effort<Sizes>({1, 33, 97, 600}, {66}, {34})) EXPECT_TRUE(solves(generator.random(n, 2)));
}

TEST_P(Orders, MatricesThatOverfillTheSharedMemoryTakeTurnsInIt) {
  if (tuning_of(queue).together_groups == 0) GTEST_SKIP() << "its groups cannot all run at once";
  if (backend == Backend::cuda && !is_light_run()) {
    EXPECT_TRUE(solves(generator.random(1100)));
    EXPECT_TRUE(solves(generator.random(601, 21)));
  }
  force_spreading(queue);
  tuning_of(queue).group_bytes = 48 << 10;
  tuning_of(queue).together_groups = 3;
  const Index entries = 3 * tuning_of(queue).group_bytes / dispatch(dtype, []<class T>() { return Index{sizeof(T)}; });
  EXPECT_TRUE(
      solves(generator.random(effort(std::lround(std::sqrt(entries)), std::lround(std::sqrt(entries)), 20), 2)));
}

TEST_P(Orders, EachSideOfEveryTileAndCrossoverPasses) {
  for (const Index n : boundaries(effort(512, 128, 32))) EXPECT_TRUE(solves(generator.random(n)));
}

TEST_P(Orders, TheLargestBlocksThatKernelsAllowPass) {
  tuning_of<TridiagonalTuning>(queue).panel_width = detail::max_panel_width;
  tuning_of<TridiagonalTuning>(queue).resident_order = tuning_of<TridiagonalTuning>(queue).unblocked_order = 0;
  tuning_of<TridiagonalTuning>(queue).leaf_order = detail::max_leaf_order;
  tuning_of<HouseholderTuning>(queue).reflector_block = detail::max_reflector_block;
  EXPECT_TRUE(solves(generator.random(effort(detail::max_reflector_block + 3, 131, 67))));
}

TEST_P(Orders, BlocksOfOnePass) {
  tuning_of<EighTuning>(queue).fused_order = tuning_of(queue).piece_bytes =
      tuning_of<TridiagonalTuning>(queue).resident_order = tuning_of<TridiagonalTuning>(queue).unblocked_order =
          tuning_of(queue).busy_threads = 0;
  tuning_of<TridiagonalTuning>(queue).panel_width = tuning_of<TridiagonalTuning>(queue).leaf_order =
      tuning_of<HouseholderTuning>(queue).reflector_block = 1;
  EXPECT_TRUE(solves(generator.random(effort(19, 9, 5), 2)));
}

TEST_P(Orders, OrderOneIsExact) {
  const Dense a(1, 1, 1, -2.5);
  const Answer answer = solve(a);
  EXPECT_TRUE(passes(a, answer));
  EXPECT_EQ(answer.values(0, 0), -2.5);
  EXPECT_EQ(std::abs(answer.vectors(0, 0)), 1);
}

VERLA_INSTANTIATE(Orders, targets());

}  // namespace
}  // namespace verla::testing
