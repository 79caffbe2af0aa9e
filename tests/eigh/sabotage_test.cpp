// The check inside a solve catches a broken stage, and the value level recovers from one.
#include "support/sabotage.hpp"

#include "support/fixture.hpp"

namespace verla::testing {
namespace {

class BrokenStage : public Fixture {
 protected:
  /// A first diagonal entry that is not small by chance, since one fault loses it.
  Dense matrix(Index n) {
    Dense a = generator.random(n);
    a(0, 0) = 2;
    return a;
  }

  /// A blocked solve of order 8 needs tiny blocks.
  void take_blocked_path(Index n) {
    queue = open_queue(backend);
    tuning_of<EighTuning>(queue).fused_order = 0;
    if (n <= detail::max_fused_order) force_tuning_down(queue);
    // The faults are planted in the first panel of one stage.
    tuning_of(queue).cached_bytes = tuning_of<TridiagonalTuning>(queue).spread_columns = 0;
    tuning_of<TridiagonalTuning>(queue).band_order = tuning_of<TridiagonalTuning>(queue).band_vectors_order = n + 1;
  }

  /// `fault` is a Fault, or the name of a job to leave out.
  void expect_caught(const Dense& a, auto fault, bool vectors, std::optional<Status> expected = {}) const {
    SCOPED_TRACE(::testing::PrintToString(fault) + (vectors ? "" : ", values only"));
    const Sabotage sabotage(queue, dtype, fault);
    for (const ScratchFill fill : {ScratchFill::zeros, ScratchFill::junk}) {
      const Answer answer = solve(a, {.vectors = vectors, .scratch = fill});
      const Status status = answer.reports[0].status;
      EXPECT_FALSE(succeeded(status)) << "n = " << a.rows << ", scratch " << static_cast<int>(fill);
      EXPECT_TRUE(is_refused(answer, expected.value_or(status)));
    }
  }

  /// Order 1000 is slow, and only single precision has a limit loose enough there to be in doubt.
  [[nodiscard]] Sizes orders() const {
    const bool largest = type.single || backend == Backend::cuda;
    return effort<Sizes>(largest ? Sizes{8, 100, 1000} : Sizes{8, 100}, {8, type.complex ? 40 : 100}, {8});
  }
};

TEST_P(BrokenStage, AStageThatDidNotRunIsCaught) {
  for (const Index n : orders()) {
    take_blocked_path(n);
    const Dense a = matrix(n);
    for (const char* fault : {"SurveyHermitian", "LoadHermitian", "ReducePanel", "SolveLeaves", "MergeBlocks",
                              "DrawProbes", "ProbeHermitian", "ProbeMatrix", "ProbeTridiagonal"}) {
      expect_caught(a, fault, true);
    }
    for (const char* fault : {"LoadHermitian", "ReducePanel", "BisectEigenvalues", "DrawProbes"})
      expect_caught(a, fault, false);
    expect_caught(a, "ConcludeEigen", true, Status::not_run);
    const TridiagonalTuning usual = tuning_of<TridiagonalTuning>(queue);
    if (n <= std::max(usual.unblocked_order, usual.few_columns)) expect_caught(a, "ReflectColumns", true);
    if (n <= usual.unblocked_order || usual.few_columns > 0) expect_caught(a, "ReflectColumns", false);
    tuning_of<TridiagonalTuning>(queue).unblocked_order = tuning_of<TridiagonalTuning>(queue).few_columns = 0;
    for (const char* fault : {"Multiply", "FormTriangularFactor"}) expect_caught(a, fault, true);
    tuning_of<TridiagonalTuning>(queue).few_columns = usual.few_columns;
  }
}

TEST_P(BrokenStage, AStageOfAnotherReductionThatDidNotRunIsCaught) {
  force_tuning_down(queue);
  for (const bool vectors : {true, false}) {
    if (backend != Backend::cpu) expect_caught(matrix(7), "ReduceColumns", vectors);
  }
  queue = open_queue(backend);
  force_spreading(queue);
  if (tuning_of(queue).together_groups > 0) expect_caught(matrix(7), "ReduceSpread", true);
  queue = open_queue(backend);
  force_two_stages(queue);
  const Dense a = matrix(effort(100, 36, 5));
  for (const char* fault : {"ExtractBand", "ChaseBulges", "ApplyChase"}) {
    for (const bool vectors : {true, false}) expect_caught(a, fault, vectors);
  }
}

TEST_P(BrokenStage, ACorruptedReductionIsCaughtWithAndWithoutVectors) {
  for (const Index n : orders()) {
    take_blocked_path(n);
    const Dense a = matrix(n);
    for (const Fault fault : {Fault::lost_diagonal, Fault::lost_off_diagonal, Fault::lost_reflector}) {
      for (const bool vectors : {true, false}) expect_caught(a, fault, vectors, Status::check_failed);
    }
    expect_caught(a, Fault::repeated_eigenvalue, false, Status::check_failed);
  }
}

/// Ranks index arrays, so they must form a permutation whatever the numbers are.
TEST_P(BrokenStage, NansOfManyKindsAreCaughtWithoutLeavingTheArrays) {
  for (const Index n : orders()) {
    take_blocked_path(n);
    expect_caught(matrix(n), Fault::distinct_nans, true);
  }
}

TEST_P(BrokenStage, TheValueLevelRecoversByAnotherRoute) {
  for (const Index n : effort<Sizes>({8, 100, 1000}, {8, 40}, {8})) {
    take_blocked_path(n);
    const Dense a = matrix(n);
    const Sabotage sabotage(queue, dtype, Fault::lost_off_diagonal);
    const Answer full = solve_by_value(queue, dtype, a, {.triangle = Triangle::upper});
    EXPECT_TRUE(passes(a, full, Status::recovered));
    EXPECT_TRUE(has_spectrum(a, solve_by_value(queue, dtype, a, {.vectors = false}), full.values, Status::recovered));
  }
}

VERLA_INSTANTIATE(BrokenStage, targets());

}  // namespace
}  // namespace verla::testing
