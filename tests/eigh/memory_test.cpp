// Layouts, scratch and sizes beyond 32 bits. Every solve in the suite also checks the canaries round its buffers.
#include "backends/gpu/kernels.hpp"
#include "support/address_space.hpp"
#include "support/fixture.hpp"

namespace verla::testing {
namespace {

class Storage : public Fixture {};

TEST_P(Storage, EveryLayoutOfInputAndOutputPasses) {
  for (const Index n : both_paths) {
    const Dense a = generator.random(n, effort(3, 2, 2));
    for (std::size_t k = 0; k < all_layouts.size(); k += effort(1, 1, 5)) {
      for (std::size_t shift = 0; shift < all_layouts.size(); shift += effort(1, 4, 7)) {
        const Request request{.input = all_layouts[k], .output = all_layouts[(k + shift) % all_layouts.size()]};
        EXPECT_TRUE(solves(a, request)) << "layout " << k << ", shift " << shift;
      }
    }
  }
}

TEST_P(Storage, TheVectorsMayOverwriteTheInput) {
  constexpr std::array triangles{Triangle::both, Triangle::lower, Triangle::upper};
  for (const Index n : both_paths) {
    const Dense a = generator.random(n, 2);
    for (std::size_t k = 0; k < all_layouts.size() * triangles.size(); k += effort(1, 2, 11)) {
      const Layout layout = all_layouts[k % all_layouts.size()];
      const Request request{.triangle = triangles[k % triangles.size()], .input = layout, .in_place = true};
      EXPECT_TRUE(passes(a, solve(a, request))) << "case " << k;
    }
  }
}

TEST_P(Storage, ABatchInPiecesMayOverwriteItsInterleavedInput) {
  force_tuning_down(queue);
  tuning_of(queue).piece_bytes = 20'000;
  const Dense a = generator.random(9, effort(101, 23, 5));
  EXPECT_TRUE(passes(a, solve(a, {.input = Layout::interleaved, .output = Layout::reversed, .in_place = true})));
}

TEST_P(Storage, AFailureFillsOnlyItsOwnEntriesWithNan) {
  for (const Index n : both_paths) {
    const Dense good = generator.random(n);
    const Dense batch = stack({good, Dense(n, n, 1, infinity)});
    for (const Layout layout : effort<std::vector<Layout>>(
             {all_layouts.begin(), all_layouts.end()}, {Layout::scattered, Layout::reversed}, {Layout::scattered})) {
      const Answer answer = solve(batch, {.output = layout});
      EXPECT_TRUE(passes(good, answer.member(0)));
      EXPECT_TRUE(is_refused(answer.member(1), Status::non_finite_input));
    }
  }
}

// cuSOLVER 11.7.1 read its scratch before writing it.
TEST_P(Storage, WhatScratchHoldsChangesNoBit) {
  for (const Index n : backend == Backend::cuda ? Sizes{17, 40, both_paths.back()} : Sizes{17, 40}) {
    const Dense a = generator.random(n, effort(dtype == Dtype::complex64 ? 512 : 64, 3, 1));
    EXPECT_TRUE(solves(a, {.scratch = ScratchFill::zeros}));
    for (const bool vectors : {true, false}) {
      const Answer expected = solve(a, {.vectors = vectors, .scratch = ScratchFill::zeros});
      for (const ScratchFill fill : {ScratchFill::nan, ScratchFill::junk, ScratchFill::pool}) {
        EXPECT_TRUE(same_bits(solve(a, {.vectors = vectors, .scratch = fill}), expected)) << "n = " << n;
      }
    }
  }
}

TEST_P(Storage, TheMeasuredScratchSufficesWhateverTheOptions) {
  force_tuning_down(queue);
  const Dense a = generator.random(effort(21, 11, 5), 3);
  const Answer expected = solve(a);
  EXPECT_TRUE(passes(a, expected));
  for (const bool check : {true, false}) {
    const Answer answer = solve(a, {.scratch = ScratchFill::junk, .reports = false, .check = check});
    EXPECT_TRUE(identical(answer.vectors, expected.vectors));
  }
}

TEST_P(Storage, ScratchSizesDoNotOverflow) {
  for (const bool vectors : {true, false}) {
    for (const Index n : {32'767, 50'000, 1'000'000}) {
      const Index matrix_bytes = n * n * type.bytes;
      EXPECT_GE(scratch_size(queue, dtype, n, 1, vectors), matrix_bytes);
      EXPECT_LE(scratch_size(queue, dtype, n, 1, vectors), 8 * matrix_bytes);
    }
    EXPECT_THROW(scratch_size(queue, dtype, Index{1} << 32, 1, vectors), OutOfMemory);
  }
}

TEST_P(Storage, AGpusBlockSizesNeedAtMostThreeTimesTheInput) {
  tuning_of(queue) = detail::gpu::default_tuning();
  for (Index n = 33; n <= 50'000; n += 1 + n / 1100 * 97) {
    for (const Index count : {1, 3, 4096}) {
      for (const bool vectors : {true, false})
        ASSERT_LE(scratch_size(queue, dtype, n, count, vectors), 3 * n * n * count * type.bytes) << count << "x" << n;
    }
  }
}

VERLA_INSTANTIATE(Storage, targets());

class WideStrides : public Fixture {};

TEST_P(WideStrides, AColumnStrideOfTwoToThe31GivesTheBitsOfAPackedMatrix) {
  constexpr Index stride = Index{1} << 31;
  const std::shared_ptr<void> memory = reserve_addresses(queue, backend, (2 * stride + 3) * Index{sizeof(float)});
  if (memory == nullptr) GTEST_SKIP() << "there is no room for 16 GiB";
  const MatrixView<float> wide{static_cast<float*>(memory.get()), 3, 3, 1, stride};
  const Dense a = generator.random(3);

  for (const bool blocked : {false, true}) {
    if (blocked) force_tuning_down(queue);
    const GuardedArray packed(queue, dtype, a);
    const GuardedArray w(queue, dtype, Dense(3, 1));
    queue.copy<float>(packed.view<float>(), wide);
    heevd<float>(queue, wide, w.view<float>().column(0), wide).wait();
    queue.copy<float>(wide, packed.view<float>()).wait();
    const Answer expected = solve(a);
    EXPECT_TRUE(passes(a, expected));
    const Answer answer{w.read(), packed.read(), expected.reports};
    EXPECT_TRUE(passes(a, answer));
    // cuBLAS does not take such a stride, so on CUDA the blocked path multiplies with another kernel.
    const bool same_kernels = !blocked || backend != Backend::cuda;
    EXPECT_TRUE(same_kernels ? same_bits(answer, expected) : Verdict(identical(answer.values, expected.values)));
  }
}

VERLA_INSTANTIATE(WideStrides, targets({Dtype::float32}));

}  // namespace
}  // namespace verla::testing
