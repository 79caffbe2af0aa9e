// Properties of the eigensolver over generated cases.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/property.hpp"

namespace verla::testing {
namespace {

class Property : public WithProperties<Fixture> {
 protected:
  [[nodiscard]] Index any_order() const { return choose(1, effort(70, 24, 9)); }

  void choose_tuning() const {
    tuning_of<EighTuning>(queue).fused_order = choose(0, 1) * fused_order;
    tuning_of<TridiagonalTuning>(queue).panel_width = choose(1, 20);
    tuning_of<TridiagonalTuning>(queue).leaf_order = choose(1, 20);
    tuning_of<TridiagonalTuning>(queue).resident_order = std::min(resident_order, choose(0, 40));
    tuning_of<TridiagonalTuning>(queue).unblocked_order = choose(0, 1) * unblocked_order;
    tuning_of<TridiagonalTuning>(queue).few_columns = std::min(few_columns, choose(0, 40));
    tuning_of(queue).busy_threads = choose(0, 100);
    tuning_of<HouseholderTuning>(queue).reflector_block = choose(1, 40);
    tuning_of(queue).piece_bytes = choose(0, 200'000);
  }

  static Request any_request() {
    return {.triangle = static_cast<Triangle>(choose(0, 2)),
            .input = any_layout(),
            .output = any_layout(),
            .in_place = choose(0, 1) == 1,
            .scratch = static_cast<ScratchFill>(choose(0, 3))};
  }

  const Index fused_order = tuning_of<EighTuning>(queue).fused_order;
  const Index resident_order = tuning_of<TridiagonalTuning>(queue).resident_order;
  const Index unblocked_order = tuning_of<TridiagonalTuning>(queue).unblocked_order;
  const Index few_columns = tuning_of<TridiagonalTuning>(queue).few_columns;
};

TEST_P(Property, AnyFamiliesPassInAnyLayoutWithAnyBlocks) {
  holds([&] {
    choose_tuning();
    const std::vector<NamedMatrix> families = any_generator().families(any_order());
    std::vector<Dense> members(choose(1, 3));
    for (Dense& member : members) member = families[choose(0, family_count - 1)].matrix;
    require(solves(stack(members), any_request()));
  });
}

TEST_P(Property, EntriesOfUnrelatedMagnitudesPass) {
  holds([&] {
    choose_tuning();
    Dense a = any_generator().random(any_order());
    const int deepest = -std::ilogb(type.tiny * type.epsilon);
    std::mt19937_64 engine(choose(0, 1'000'000));
    std::uniform_int_distribution<int> depth(0, static_cast<int>(choose(0, deepest)));
    std::bernoulli_distribution is_zero(static_cast<double>(choose(0, 9)) / 10);
    for (Index j = 0; j < a.cols; ++j) {
      for (Index i = j; i < a.rows; ++i) {
        a(i, j) *= is_zero(engine) ? 0 : std::ldexp(1.0, -depth(engine));
        a(j, i) = std::conj(a(i, j));
      }
    }
    // One entry of ordinary size keeps the eigenvalues' rounding to subnormal numbers below the limit.
    const Index anchor = choose(0, a.rows - 1);
    a(anchor, anchor) = 1;
    require(solves(rounded(a, dtype)));
  });
}

TEST_P(Property, AKnownSpectrumWithRepeatedValuesIsFound) {
  holds([&] {
    choose_tuning();
    const Index n = any_order();
    Sizes spectrum(n);
    for (Index& value : spectrum) value = choose(-3, 3);
    std::ranges::sort(spectrum);
    const Dense expected = tabulate(n, 1, [&](Index j, Index) { return static_cast<double>(spectrum[j]); });
    const Dense a = any_generator().with_spectrum(n, [&](Index j) { return expected(j, 0).real(); });
    const Answer answer = solve(a);
    require(passes(a, answer));
    require(has_spectrum(a, answer, expected));
  });
}

TEST_P(Property, APowerOfTwoScalesTheValuesExactlyAndKeepsTheVectors) {
  holds([&] {
    choose_tuning();
    const Dense a = any_generator().random(any_order());
    const Index reach = std::ilogb(type.huge) - 50;
    const double scale = std::ldexp(1.0, static_cast<int>(choose(-reach, reach)));
    const Answer answer = solve(a);
    require(passes(a, answer));
    require(same_bits(solve(a * scale), {answer.values * scale, answer.vectors, answer.reports}));
  });
}

TEST_P(Property, PermutingRowsAndColumnsKeepsTheSpectrum) {
  holds([&] {
    choose_tuning();
    const Index n = any_order();
    const Dense a = any_generator().families(n)[choose(0, family_count - 1)].matrix;
    Sizes place(n);
    std::iota(place.begin(), place.end(), 0);
    std::ranges::shuffle(place, std::mt19937_64(choose(0, 1'000'000)));
    const Dense permuted = tabulate(n, n, [&](Index i, Index j) { return a(place[i], place[j]); });
    require(has_spectrum(a, solve(permuted, {.vectors = false}), solve(a).values));
  });
}

VERLA_INSTANTIATE(Property, targets());

}  // namespace
}  // namespace verla::testing
