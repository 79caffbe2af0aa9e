// Orders at which a GPU takes two stages by itself. Every report must be ok, and a sample of the vectors is measured.
#include <cmath>
#include <numeric>

#include "contract/fixture.hpp"

namespace verla::testing {
namespace {

class LargeOrder : public Fixture {
 protected:
  void SetUp() override {
    if (is_light_run()) GTEST_SKIP() << "too large for a light run";
    tuning_of<TridiagonalTuning>(queue).band_order = tuning_of<TridiagonalTuning>(queue).band_vectors_order = order;
  }

  /// Pairs of neighbours, which are the likeliest to overlap, from both ends and between.
  static Answer sample(const Answer& whole) {
    constexpr Index pairs = 16;
    const auto chosen = [&](Index k) { return k / 2 * (whole.values.rows - 2) / (pairs - 1) + k % 2; };
    return {tabulate(2 * pairs, 1, [&](Index k, Index) { return whole.values(chosen(k), 0); }),
            tabulate(order, 2 * pairs, [&](Index i, Index k) { return whole.vectors(i, chosen(k)); }), whole.reports};
  }

  /// The halves can run side by side.
  void expect_every_second_family_passes(int first) {
    const std::vector<NamedMatrix> families = generator.families(order);
    for (int k = first; k < family_count; k += 2) {
      const auto& [name, a] = families[k];
      const Answer whole = solve(a);
      EXPECT_TRUE(passes(a, sample(whole))) << name;
      EXPECT_TRUE(has_spectrum(a, solve(a, {.vectors = false}), whole.values)) << name;
      EXPECT_TRUE(passes(a, sample(solve(a, {.subset = IndexRange{order / 10, order / 5}})))) << name;
    }
  }

  static constexpr Index order = 3000;
};

TEST_P(LargeOrder, TheFamiliesOfEvenNumberPassInTwoStages) { expect_every_second_family_passes(0); }

TEST_P(LargeOrder, TheFamiliesOfOddNumberPassInTwoStages) { expect_every_second_family_passes(1); }

TEST_P(LargeOrder, TwoSolvesAtOnceGiveTheBitsOfOneAlone) {
  const Dense a = generator.random(order);
  const Answer alone = solve(a);
  EXPECT_TRUE(passes(a, sample(alone)));
  const Queue other = open_queue(backend);
  tuning_of(other) = tuning_of(queue);
  const Operands first(queue, dtype, heevd_call(a, dtype));
  const Operands second(other, dtype, heevd_call(a, dtype));
  for (int round = 0; round < 4; ++round) {
    first.launch(queue);
    second.launch(other);
  }
  EXPECT_TRUE(same_bits(answer_of(first), alone));
  EXPECT_TRUE(same_bits(answer_of(second), alone));
}

VERLA_INSTANTIATE(LargeOrder, targets({all_dtypes.begin(), all_dtypes.end()}, {Backend::cuda}));

class HugeOrder : public LargeOrder {};

TEST_P(HugeOrder, AMatrixOfMoreThanTwoToThe31EntriesPasses) {
  constexpr Index n = 46'400;
  if (describe(queue.device()).memory_bytes < 24 * n * n) GTEST_SKIP() << "the GPU is too small";
  std::vector<float> host(n * n);
  const MatrixView<float> a = column_major(host.data(), n, n);
#pragma omp parallel for
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i < n; ++i)
      a.data[j * n + i] = static_cast<float>((i * i + 7) * (j * j + 7) % 1'000'003 - 500'001);
  }
  const auto [w, v, report] = eigh(queue, a);
  EXPECT_EQ(report.status, Status::ok);

  const std::vector<float> values = w.to_host();
  const std::vector<float> last = Vector<float>(queue, v.column(n - 1)).to_host();
  double residual = 0;
  double length = 0;
#pragma omp parallel for reduction(+ : residual, length)
  for (Index i = 0; i < n; ++i) {
    residual += std::pow(std::inner_product(last.begin(), last.end(), &a(0, i), -double{values.back()} * last[i]), 2);
    length += std::pow(last[i], 2);
  }
  EXPECT_LT(std::sqrt(residual), check_limit<float>(n) * values.back());
  EXPECT_NEAR(length, 1, check_limit<float>(n));
}

TEST_P(HugeOrder, ScratchBeyondTheDeviceIsRefusedWithItsSizeAndTheQueueGoesOn) {
  constexpr Index n = 300'000;
  const Vector<float> w(queue, n);
  const Vector<float> entry(queue, 1);
  const std::string needed = std::to_string(heevd_values_scratch_size<float>(queue, n));
  EXPECT_TRUE(throws<OutOfMemory>([&] { heevd_values(queue, MatrixView<float>{entry.data, n, n, 0, 0}, w); },
                                  {needed, "bytes were needed", "are free"}));
  EXPECT_TRUE(solves(generator.random(100)));
}

VERLA_INSTANTIATE(HugeOrder, targets({Dtype::float32}, {Backend::cuda}));

}  // namespace
}  // namespace verla::testing
