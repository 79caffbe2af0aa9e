// A part of the spectrum, by index or by value.
#include "support/fixture.hpp"
#include "support/sabotage.hpp"

namespace verla::testing {
namespace {

class PartOfSpectrum : public Fixture {
 protected:
  static Dense part(const Dense& values, IndexRange range) {
    Dense kept(range.last + 1 - range.first, 1, values.count);
    for (Index b = 0; b < values.count; ++b) std::copy_n(&values(range.first, 0, b), kept.rows, &kept(0, 0, b));
    return kept;
  }

  void expect_range(const Dense& a, const Dense& spectrum, IndexRange range, Request request = {}) const {
    SCOPED_TRACE(::testing::Message() << range.first << " to " << range.last << " of " << a.rows);
    request.subset = range;
    const Answer answer = solve(a, request);
    EXPECT_TRUE(passes(a, answer));
    EXPECT_TRUE(has_spectrum(a, answer, part(spectrum, range)));
  }

  [[nodiscard]] Dense spectrum_of(const Dense& a) const { return solve(a, {.vectors = false}).values; }
};

TEST_P(PartOfSpectrum, AnIndexRangeIsThatOfTheWhole) {
  for (const Index n : both_paths) {
    const Dense a = generator.random(n, effort(3, 1, 1));
    const Dense spectrum = spectrum_of(a);
    expect_range(a, spectrum, {1, n - 2}, {.output = Layout::row_major, .scratch = ScratchFill::junk});
    EXPECT_TRUE(has_spectrum(a, solve(a, {.vectors = false, .subset = IndexRange{2, 4}}), part(spectrum, {2, 4})));
    if (is_light_run()) continue;
    for (const IndexRange range : {IndexRange{0, 0}, {n - 1, n - 1}, {0, n - 1}})
      expect_range(a, spectrum, range, {.triangle = Triangle::upper, .scratch = ScratchFill::nan});
    EXPECT_TRUE(passes(a, solve_by_value(queue, dtype, a, {.subset = IndexRange{2, 4}})));
  }
}

// Several families have only one or two eigenvalues, so both cuts fall inside a cluster.
TEST_P(PartOfSpectrum, TheFamiliesPassInOneStageAndInTwo) {
  tuning_of<EighTuning>(queue).fused_order = 0;
  const Index n = effort(150, 9, 4);
  const Dense a = stack(generator.families(n));
  const Dense spectrum = spectrum_of(a);
  expect_range(a, spectrum, {n / 4, n / 2});
  force_two_stages(queue);
  expect_range(a, spectrum, {n / 4, n / 2});
}

TEST_P(PartOfSpectrum, AnIntervalIsOpenBelowAndClosedAbove) {
  for (const Index n : both_paths) {
    const Dense a = tabulate(n, n, [](Index i, Index j) { return i == j ? 1024.0 * static_cast<double>(i) : 0.0; });
    const auto expect_interval = [&](ValueInterval interval, IndexRange range) {
      const Dense expected = tabulate(range.last + 1 - range.first, 1,
                                      [&](Index i, Index) { return a(range.first + i, range.first + i); });
      const Answer answer = solve_by_value(queue, dtype, a, {.subset = interval});
      EXPECT_TRUE(passes(a, answer));
      EXPECT_TRUE(has_spectrum(a, answer, expected));
      EXPECT_TRUE(has_spectrum(a, solve_by_value(queue, dtype, a, {.vectors = false, .subset = interval}), expected));
    };
    expect_interval({1024, 4096}, {2, 4});
    expect_interval({1, 2}, {1, 0});
    if (!is_light_run()) expect_interval({-infinity, infinity}, {0, n - 1});
  }
}

TEST_P(PartOfSpectrum, ABrokenStageIsCaughtAndMended) {
  force_tuning_down(queue);
  const Dense a = generator.random(effort(60, 9, 6));
  const Request request{.scratch = ScratchFill::junk, .subset = IndexRange{1, 3}};
  const auto expect_caught = [&](auto fault) {
    const Sabotage sabotage(queue, dtype, fault);
    EXPECT_FALSE(succeeded(solve(a, request).reports[0].status)) << ::testing::PrintToString(fault);
  };
  for (const char* job : {"SolveLeaves", "MergeBlocks", "Multiply", "ProbeMatrix"}) expect_caught(job);
  for (const Fault fault : {Fault::lost_eigenvector, Fault::later_eigenvectors}) expect_caught(fault);
  const Request positive{.subset = ValueInterval{0, infinity}};
  const Dense expected = solve_by_value(queue, dtype, a, positive).values;
  const Sabotage sabotage(queue, dtype, "MergeBlocks");
  const Answer mended = solve_by_value(queue, dtype, a, positive);
  EXPECT_TRUE(passes(a, mended, Status::recovered));
  EXPECT_TRUE(has_spectrum(a, mended, expected, Status::recovered));
}

TEST_P(PartOfSpectrum, BadInputIsRefused) {
  const auto asking_for = [&](Subset subset, Index count = 1) {
    return [=, this] { solve_by_value(queue, dtype, Dense(5, 5, count), {.subset = subset}); };
  };
  for (const IndexRange range : {IndexRange{-1, 2}, {3, 2}, {0, 5}})
    EXPECT_TRUE(throws<InvalidArgument>(asking_for(range), {"first ≤ last < 5"}));
  for (const ValueInterval interval : {ValueInterval{1, 1}, {not_a_number, 1}})
    EXPECT_TRUE(throws<InvalidArgument>(asking_for(interval), {"low < high"}));
  EXPECT_TRUE(throws<InvalidArgument>(asking_for(ValueInterval{0, 1}, 2), {"a single matrix"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { std::ignore = solve(Dense(5, 5), {.subset = IndexRange{4, 5}}); },
                                      {"among the 5", "2 from number 4"}));
  for (const Index n : both_paths) {
    const Dense a(n, n, 1, not_a_number);
    EXPECT_TRUE(is_refused(solve(a, {.subset = IndexRange{1, 2}}), Status::non_finite_input));
    EXPECT_THROW(solve_by_value(queue, dtype, a, {.subset = ValueInterval{1, 2}}), NumericalError);
  }
}

VERLA_INSTANTIATE(PartOfSpectrum, targets());

}  // namespace
}  // namespace verla::testing
