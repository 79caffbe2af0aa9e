// The same input gives the same bits.
#include "backends/cpu/module.hpp"
#include "support/fixture.hpp"

namespace verla::testing {
namespace {

using detail::cpu::InstructionSet;

class Processor : public Fixture {};

TEST_P(Processor, ThreadsChangeNoBitOfALargeMatrix) {
  const Dense a = generator.random(effort(700, 0, 40));
  for (const bool vectors : {true, false}) {
    const auto solve_on = [&](int threads) {
      return testing::solve(Queue(Device::cpu(), {.threads = threads}), dtype, a, {.vectors = vectors});
    };
    const Answer serial = solve_on(1);
    EXPECT_EQ(serial.reports[0].status, Status::ok);
    for (const int threads : {2, 3}) EXPECT_TRUE(same_bits(solve_on(threads), serial)) << threads;
  }
}

TEST_P(Processor, ThreadsChangeNoBitOfTwoStages) {
  const Dense a = generator.random(effort(421, 0, 131));
  for (const Index delay : {32, 64}) {
    const auto solve_on = [&](int threads) {
      const Queue threaded(Device::cpu(), {.threads = threads});
      force_two_stages(threaded);
      tuning_of<TridiagonalTuning>(threaded).band_delay = delay;
      return testing::solve(threaded, dtype, a, {.vectors = false});
    };
    const Answer serial = solve_on(1);
    EXPECT_EQ(serial.reports[0].status, Status::ok);
    for (const int threads : {2, 5}) EXPECT_TRUE(same_bits(solve_on(threads), serial)) << delay << " on " << threads;
  }
}

// More threads than strips, and numbers that divide neither those nor the panels of the chase.
TEST_P(Processor, ManyThreadsChangeNoBitOfTheVectors) {
  const Dense a = generator.random(effort(271, 0, 131));
  for (const bool two_stages : {false, true}) {
    const auto solve_on = [&](int threads) {
      const Queue threaded(Device::cpu(), {.threads = threads});
      if (two_stages) force_two_stages(threaded);
      return testing::solve(threaded, dtype, a, {});
    };
    const Answer serial = solve_on(1);
    EXPECT_EQ(serial.reports[0].status, Status::ok);
    for (const int threads : {5, 11}) EXPECT_TRUE(same_bits(solve_on(threads), serial)) << threads;
  }
}

TEST_P(Processor, EveryInstructionSetThatItHasPasses) {
  const Dense small = stack(generator.families(8));
  const Dense medium = stack(generator.families(effort(67, 0, 33)));
  const Dense large = generator.random(effort(301, 0, 70));
  for (const InstructionSet set : {InstructionSet::baseline, InstructionSet::avx2, InstructionSet::avx512}) {
    if (set > detail::cpu::best_instruction_set()) break;
    SCOPED_TRACE(static_cast<int>(set));
    queue = Queue(detail::cpu::open_stream({}, set));
    EXPECT_TRUE(solves(small));
    EXPECT_TRUE(solves(medium));
    EXPECT_TRUE(solves(large, {.input = Layout::row_major, .output = Layout::padded_rows}));
    force_two_stages(queue);
    EXPECT_TRUE(solves(generator.random(effort(141, 0, 70))));
  }
}

VERLA_INSTANTIATE(Processor, targets({all_dtypes.begin(), all_dtypes.end()}, {Backend::cpu}));

}  // namespace
}  // namespace verla::testing
