// Layouts, scratch, huge batches and sizes beyond 32 bits. Every call also checks the canaries round its buffers.
#include "qr/fixture.hpp"
#include "support/address_space.hpp"

namespace verla::testing {
namespace {

/// A call whose matrices have shapes and no entries, to ask for its scratch.
QrCall outline(QrRoutine routine, Index count, Index rows, Index cols) {
  const auto shape = [count](Index height, Index width) {
    Dense a;
    std::tie(a.rows, a.cols, a.count) = std::tuple(height, width, count);
    return a;
  };
  return {routine, shape(rows, cols), shape(cols, 1), shape(rows, cols)};
}

class QrStorage : public QrFixture {};

TEST_P(QrStorage, EveryLayoutOfInputAndOutputPasses) {
  const std::size_t layouts = all_layouts.size();
  std::size_t shift = 0;
  with_both_tunings([&] {
    const bool tiny = tuning_of<QrTuning>(queue).fused_order == 0;
    for (const QrShape shape : tiny ? QrShapes{{45, effort(10, 4, 4)}}
                                    : effort<QrShapes>({{7, 5}, {41, 35}, {35, 41}}, {{7, 5}, {34, 3}}, {{7, 5}})) {
      for (const QrRoutine routine : all_qr_routines) {
        const QrCall call = gaussian_call(routine, shape, 2);
        for (std::size_t k = shift++ % effort(1, 2, 7); k < layouts; k += effort(1, 2, 7)) {
          EXPECT_TRUE(works(call.with({.input = all_layouts[k], .output = all_layouts[(k + shift) % layouts]})));
        }
      }
    }
  });
}

TEST_P(QrStorage, ABatchInPiecesMayBeInterleaved) {
  force_tuning_down(queue);
  tuning_of(queue).piece_bytes = 20'000;
  for (const QrRoutine routine : all_qr_routines) {
    EXPECT_TRUE(works(gaussian_call(routine, {9, 5}, effort(101, 23, 5))
                          .with({.input = Layout::interleaved, .output = Layout::reversed})));
  }
}

TEST_P(QrStorage, WhatScratchHoldsChangesNoBit) {
  const auto expect_same_bits = [&](QrShape shape, Index count) {
    for (const QrRoutine routine : all_qr_routines) {
      const QrCall call = gaussian_call(routine, shape, count).with({.scratch = ScratchFill::zeros});
      const QrAnswer expected = run(call);
      EXPECT_TRUE(is_right(call.member(count - 1), expected.member(count - 1)));
      for (const ScratchFill fill : {ScratchFill::nan, ScratchFill::junk}) {
        EXPECT_TRUE(same_bits(run(call.with({.scratch = fill})), expected)) << call.describe();
      }
    }
  };
  for (const Index n : effort<Sizes>({17, 40}, {17}, {}))
    expect_same_bits({n, n}, effort(dtype == Dtype::complex64 ? 512 : 8, 1, 1));
  force_tuning_down(queue);
  expect_same_bits({45, effort(11, 4, 4)}, effort(3, 2, 1));
}

TEST_P(QrStorage, WithoutTheCheckTheAnswerIsTheSame) {
  with_both_tunings([&] {
    for (const QrShape shape : effort<QrShapes>(both_qr_paths, {{7, 5}}, {{4, 3}})) {
      for (const QrRoutine routine : all_qr_routines) {
        const QrCall call = gaussian_call(routine, shape, 2);
        const QrAnswer unchecked = run(call.with({.scratch = ScratchFill::junk, .check = false}));
        EXPECT_TRUE(is_right(call, unchecked, Status::unchecked));
        const QrAnswer unreported = run(call.with({.scratch = ScratchFill::junk, .reports = false}));
        EXPECT_TRUE(same_bits({unchecked.outputs, {}}, unreported)) << call.describe();
      }
    }
  });
}

TEST_P(QrStorage, ScratchSizesDoNotOverflow) {
  for (const QrRoutine routine : all_qr_routines) {
    Index smaller = 0;
    for (const Index n : {32'767, 50'000, 1'000'000}) {
      const Index size = scratch_size(queue, dtype, outline(routine, 1, n, n));
      EXPECT_GT(size, smaller) << outline(routine, 1, n, n).describe();
      EXPECT_LE(size, 16 * n * n * type.bytes) << outline(routine, 1, n, n).describe();
      smaller = size;
    }
    EXPECT_THROW(scratch_size(queue, dtype, outline(routine, 1, Index{1} << 40, Index{1} << 40)), OutOfMemory);
  }
}

TEST_P(QrStorage, ScratchStaysUnderTwiceTheInput) {
  const std::vector<std::array<Index, 3>> problems{
      {100'000, 8, 8}, {4096, 32, 32},    {512, 128, 128}, {64, 512, 512},   {16, 1024, 1024},
      {1, 4096, 4096}, {1, 16384, 16384}, {1024, 64, 64},  {1, 1 << 20, 64}, {50'000, 8, 8},
      {2000, 32, 32},  {1, 2000, 2000},   {1, 200'000, 64}};
  for (const auto& [count, m, n] : problems) {
    for (const QrRoutine routine : {QrRoutine::geqrf, QrRoutine::factor_qr}) {
      const QrCall call = outline(routine, count, m, n);
      EXPECT_LT(scratch_size(queue, dtype, call), 2 * count * m * n * type.bytes) << call.describe();
    }
  }
}

VERLA_INSTANTIATE(QrStorage, targets());

class QrLimits : public QrFixture {
 protected:
  /// All must be reported `ok`. The last member, and a sample of the others, are measured.
  void expect_batch_passes(QrRoutine routine, QrShape shape, Index count) {
    const QrCall call = gaussian_call(routine, shape, count);
    const QrAnswer answer = run(call);
    EXPECT_EQ(std::ranges::count(answer.reports, Status::ok, &Report::status), count) << call.describe();
    for (Index b = count - 1; b >= 0; b -= count / 50 + 1) EXPECT_TRUE(is_right(call.member(b), answer.member(b))) << b;
  }
};

TEST_P(QrLimits, BatchesAround65536AndOfAMillionPass) {
  for (const Index count : effort<Sizes>({65'535, 65'536, 65'537, 1'000'000}, {1025}, {65})) {
    for (const QrRoutine routine : {QrRoutine::geqrf, QrRoutine::factor_qr})
      expect_batch_passes(routine, {3, 2}, count);
  }
}

TEST_P(QrLimits, ABatchBeyond65536PassesInEveryRoutineAsOnePiece) {
  tuning_of<QrTuning>(queue).fused_order = 0;
  tuning_of(queue).piece_bytes = Index{1} << 30;
  for (const QrRoutine routine : all_qr_routines) expect_batch_passes(routine, {3, 2}, effort(65'537, 70, 9));
}

TEST_P(QrLimits, ManyCallsOfChangingSizeOnNearlySingularMatricesPass) {
  const Dense basis = gaussian(43, 5);
  for (Index step = 0; step < effort(backend == Backend::cuda ? 2000 : 200, 2, 1); ++step) {
    const Dense a = rounded(times(basis, gaussian(5, 40)) + gaussian(43, 40) * type.epsilon, dtype);
    const QrCall call{step % 2 == 0 ? QrRoutine::factor_qr : QrRoutine::geqrf,
                      stack(std::vector<Dense>(1 + step * 5 % 7, a))};
    const QrAnswer answer = run(call);
    ASSERT_EQ(std::ranges::count(answer.reports, Status::ok, &Report::status), call.a.count) << "step " << step;
    ASSERT_TRUE(is_right(call.member(step % call.a.count), answer.member(step % call.a.count))) << "step " << step;
  }
}

VERLA_INSTANTIATE(QrLimits, targets({Dtype::float64}));

class QrWideStrides : public QrFixture {};

TEST_P(QrWideStrides, AColumnStrideOfTwoToThe31GivesTheBitsOfAPackedMatrix) {
  constexpr Index stride = Index{1} << 31;
  const std::shared_ptr<void> memory = reserve_addresses(queue, backend, (2 * stride + 3) * Index{sizeof(float)});
  if (memory == nullptr) GTEST_SKIP() << "there is no room for 16 GiB";
  const MatrixView<float> wide{static_cast<float*>(memory.get()), 3, 3, 1, stride};
  const QrCall call = gaussian_call(QrRoutine::geqrf, {3, 3});

  with_both_tunings([&] {
    const QrAnswer expected = run(call);
    EXPECT_TRUE(is_right(call, expected));
    const GuardedArray packed(queue, dtype, call.a);
    const GuardedArray tau(queue, dtype, Dense(3, 1));
    queue.copy<float>(packed.view<float>(), wide);
    geqrf(queue, wide, tau.view<float>().column(0)).wait();
    queue.copy<float>(wide, packed.view<float>());
    EXPECT_TRUE(same_bits({{{Slot::a, packed.read()}, {Slot::tau, tau.read()}}, expected.reports}, expected));
    ungqr(queue, wide, tau.view<float>().column(0)).wait();
    queue.copy<float>(wide, packed.view<float>());
    EXPECT_TRUE(identical(packed.read(), run({QrRoutine::ungqr, expected[Slot::a], expected[Slot::tau]})[Slot::a]));
  });
}

VERLA_INSTANTIATE(QrWideStrides, targets({Dtype::float32}));

}  // namespace
}  // namespace verla::testing
