// Pivoting in blocks, against the unblocked steps.
#include "backends/cpu/module.hpp"
#include "qr/least_squares_fixture.hpp"
#include "runtime/queue_state.hpp"

namespace verla::testing {
namespace {

class BlockedPivoting : public LstsqFixture {
 protected:
  [[nodiscard]] Results unblocked(const Trial& call) const {
    const Queue other = open_queue(backend);
    tuning_of(other).choose(detail::Blocks::other);
    return run(call, other);
  }

  /// The answer if the job that pivots in blocks does not run, and whether it was asked to.
  [[nodiscard]] std::pair<Results, bool> without_blocks(const Trial& call) const {
    bool asked = false;
    queue.state().stream().admits = [&](std::type_index job) {
      const bool in_blocks = std::string_view(job.name()).find("InBlocks") != std::string_view::npos;
      asked = asked || in_blocks;
      return !in_blocks;
    };
    Results answer = run(call.with({.scratch = ScratchFill::junk}));
    queue.state().stream().admits = {};
    return {std::move(answer), asked};
  }
};

TEST_P(BlockedPivoting, TakesThePivotsOfTheUnblockedSteps) {
  std::size_t turn = 0;
  for (const auto& [m, n] :
       effort<Shapes>({{64, 9}, {65, 9}, {17, 40}, {70, 67}, {130, 81}, {2, 300}}, {}, {{37, 21}})) {
    const Dense a = scale_columns(gaussian(m, n), [](Index j) { return std::exp2(static_cast<double>(j % 7) / 16); });
    const Trial call =
        qr_call("geqp3", rounded(a, dtype)).with({.output = all_layouts.at(turn++ % all_layouts.size())});
    const Results answer = run(call);
    EXPECT_TRUE(is_right(call, answer));
    if (type.single) continue;  // where two norms may tie
    EXPECT_EQ(answer["pivots"].entries, unblocked(call)["pivots"].entries) << call.describe();
  }
}

// Every old norm is then far too high, or all are equal.
TEST_P(BlockedPivoting, PassesWhereOldNormsTellNothing) {
  const Index n = effort(70, 0, 26);
  const Dense falling = scale_columns(orthonormal(n, n), [](Index j) { return std::exp2(-static_cast<double>(j)); });
  for (const Dense& a :
       {times_adjoint(falling, orthonormal(n, n)), orthonormal(n, n), Dense(n, n, 1, 1.0), Dense(n, n)})
    EXPECT_TRUE(works(qr_call("geqp3", rounded(a, dtype))));
}

TEST_P(BlockedPivoting, ManyDummyVariablesAndTheirInterceptAreDependent) {
  constexpr Index levels = 37;
  const Index m = levels * effort(300, 0, 2);
  for (const Index stretch : {Index{1}, m / levels}) {
    const auto level = [&](Index i) { return i / stretch % levels; };
    const Dense a = tabulate(m, levels + 1, [&](Index i, Index j) { return j == levels || j == level(i) ? 0.1 : 0.0; });
    const Dense b = tabulate(m, 1, [&](Index i, Index) { return static_cast<double>(level(i)) - (levels - 1) / 2.0; });
    EXPECT_LT(std::abs(solution(a, b, levels)(0, 0) / -180.0 - 1.0), 200 * type.epsilon);
  }
}

// Were the copy dropped only at the end of its block, its rounding errors would pass for a share in the small columns.
TEST_P(BlockedPivoting, ALargeCopyOfAColumnDependsOnNoLaterOne) {
  const Index n = 24;
  const Dense u = rounded(orthonormal(40, n), dtype);
  const double large = type.single ? 0x1p40 : 0x1p100;
  const Dense a = tabulate(40, n + 1, [&](Index i, Index j) { return u(i, j % n) * (j % n == 0 ? large : 1); });
  const Dense x = solution(a, times(u, Dense(n, 1, 1, 1.0)), n);
  for (Index j = 0; j <= n; ++j) EXPECT_LT(std::abs(x(j, 0) * (j % n == 0 ? 2 * large : 1) - 1.0), tolerance(40)) << j;
}

TEST_P(BlockedPivoting, EveryInstructionSetFindsTheRank) {
  using detail::cpu::InstructionSet;
  const Dense a = times(gaussian(effort(301, 0, 41), 19), gaussian(19, 43));
  for (const InstructionSet set : {InstructionSet::baseline, InstructionSet::avx2, InstructionSet::avx512}) {
    if (set > detail::cpu::best_instruction_set()) break;
    queue = Queue(detail::cpu::open_stream({}, set));
    EXPECT_TRUE(all_finite(solution(a, gaussian(a.rows, 2), 19)));
    EXPECT_TRUE(works(qr_call("geqp3", rounded(a, dtype))));
    EXPECT_TRUE(works(gaussian_call("gelsy", {9, 4}, 21)));
  }
}

TEST_P(BlockedPivoting, StartsAboveItsCrossoverAndIsCaughtIfItDoesNotRun) {
  EXPECT_FALSE(without_blocks(gaussian_call("geqp3", {64, 9})).second);
  for (const Trial& call : {gaussian_call("geqp3", {65, 9}), gaussian_call("gelsy", {20, 40})}) {
    const auto [answer, asked] = without_blocks(call);
    EXPECT_TRUE(asked) << call.describe();
    EXPECT_FALSE(succeeded(answer.reports[0].status)) << call.describe();
  }
}

VERLA_INSTANTIATE(BlockedPivoting, targets({all_dtypes.begin(), all_dtypes.end()}, {Backend::cpu}));

class GpuBlockedPivoting : public BlockedPivoting {};

TEST_P(GpuBlockedPivoting, TakesThePivotsOfTheUnblockedStepsWhateverOldNormsTell) {
  force_tuning_down(queue);
  const Index n = effort(70, 22, 18);
  const Dense falling =
      scale_columns(orthonormal(n + 9, n), [](Index j) { return std::exp2(-static_cast<double>(j) / 4); });
  for (const Dense& a : {gaussian(n, n + 5, 2), times_adjoint(falling, orthonormal(n, n))}) {
    const Trial call = qr_call("geqp3", rounded(a, dtype));
    const Results answer = run(call);
    EXPECT_TRUE(is_right(call, answer));
    if (type.single) continue;
    EXPECT_EQ(answer["pivots"].entries, unblocked(call)["pivots"].entries) << call.describe();
  }
  for (const Dense& a : {orthonormal(n, n), Dense(n, n, 1, 1.0), Dense(n, n)})
    EXPECT_TRUE(works(qr_call("pivoted_qr", rounded(a, dtype))));
}

TEST_P(GpuBlockedPivoting, AMatrixBeyondTheCachePasses) {
  if (backend != Backend::cuda || is_light_run()) GTEST_SKIP() << "it is too large";
  tuning_of(queue).cached_bytes /= 16;
  EXPECT_TRUE(works(gaussian_call("geqp3", {1500, 500})));
}

VERLA_INSTANTIATE(GpuBlockedPivoting,
                  targets({all_dtypes.begin(), all_dtypes.end()}, {Backend::emulator, Backend::cuda, Backend::sycl}));

}  // namespace
}  // namespace verla::testing
