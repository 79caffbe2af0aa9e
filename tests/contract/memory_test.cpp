// Sizes, layouts and scratch. Every call also checks the canaries round its buffers, and that its inputs are kept.
#include "contract/fixture.hpp"
#include "support/address_space.hpp"

namespace verla::testing {
namespace {

TEST(ContractExamples, EveryDeclaredRoutineHasOne) {
  for (const detail::Routine* routine : detail::routines()) {
    EXPECT_GT(std::ranges::count(Example::all(), std::string_view(routine->name), &Example::routine), 0)
        << routine->name;
  }
}

class ContractMemory : public Contract {};

TEST_P(ContractMemory, EmptyAndTinySizesPass) {
  on_both_routes([&] {
    for (Index rows = 0; rows <= 2; ++rows) {
      for (const Trial& trial : trials({{rows, 0}, {rows, 1}, {rows, 2}}, 2)) EXPECT_TRUE(works(trial));
    }
    for (const Trial& trial : trials(small_and_large, 0)) EXPECT_TRUE(works(trial));
  });
}

TEST_P(ContractMemory, EveryLayoutOfInputAndOutputPassesApartAndInPlace) {
  std::size_t shift = 0;
  const auto try_layouts = [&](const Shapes& shapes) {
    for (const Trial& trial : trials(shapes, 2)) {
      for (std::size_t k = shift++ % effort(1, 4, 7); k < 2 * all_layouts.size(); k += effort(1, 4, 15)) {
        EXPECT_TRUE(works(trial.with({.input = all_layouts[k % all_layouts.size()],
                                      .output = all_layouts[(k + k / all_layouts.size() + shift) % all_layouts.size()],
                                      .in_place = (k + shift) % 2 == 1})));
      }
    }
  };
  try_layouts(small_and_large);
  try_layouts(effort<Shapes>({{35, 41}}, {}, {}));
  force_tuning_down(queue);
  try_layouts({ragged});
}

TEST_P(ContractMemory, ABatchInPiecesMayBeInterleavedAndInPlace) {
  force_tuning_down(queue);
  tuning_of(queue).piece_bytes = 20'000;
  for (const Trial& trial : trials(Shape{9, 5}, effort(101, 11, 5)))
    EXPECT_TRUE(works(trial.with({.input = Layout::interleaved, .output = Layout::reversed, .in_place = true})));
}

// cuSOLVER 11.7.1 read its scratch before writing it.
TEST_P(ContractMemory, WhatScratchHoldsChangesNoBit) {
  const auto expect_same_bits = [&](const Shapes& shapes, Index count) {
    for (const Trial& trial : trials(shapes, count)) {
      const Results expected = run(trial.with({.scratch = ScratchFill::zeros}));
      EXPECT_TRUE(is_right(trial.member(count - 1), expected.member(count - 1)));
      for (const ScratchFill fill : {ScratchFill::nan, ScratchFill::junk, ScratchFill::pool})
        EXPECT_TRUE(same_bits(run(trial.with({.scratch = fill})), expected)) << trial.describe();
    }
  };
  expect_same_bits(effort<Shapes>({{17, 17}, {40, 40}}, {{17, 17}}, {}),
                   effort(dtype == Dtype::complex64 ? 512 : 8, 1, 1));
  expect_same_bits({small_and_large.back()}, effort(8, 1, 1));
  force_tuning_down(queue);
  expect_same_bits({ragged}, effort(3, 2, 1));
}

TEST_P(ContractMemory, WithoutCheckOrReportsTheMeasuredScratchGivesTheSameAnswer) {
  on_both_routes([&] {
    for (const Trial& trial : trials(effort<Shapes>(small_and_large, {{11, 5}}, {{4, 3}}), 2)) {
      const Trial unchecked = trial.with({.scratch = ScratchFill::junk, .check = false});
      const Results results = run(unchecked);
      EXPECT_TRUE(is_right(unchecked, results));
      EXPECT_TRUE(same_bits({results.outputs, {}}, run(trial.with({.scratch = ScratchFill::junk, .reports = false}))))
          << trial.describe();
    }
  });
}

TEST_P(ContractMemory, ScratchSizesDoNotOverflow) {
  for (const Trial& trial : trials(Shape{5, 5})) {
    detail::Request request = Operands(queue, dtype, trial).request;
    const detail::Request small = request;
    const auto scratch_for = [&](Index n) {
      for (std::size_t i = 0; i < request.operands.size(); ++i) {
        const MatrixView<std::byte>& a = small.operands.at(i).layout;
        request.operands.at(i).layout = {nullptr, a.rows == 5 ? n : a.rows, a.cols == 5 ? n : a.cols};
      }
      return detail::scratch_size(queue, request);
    };
    Index smaller = 0;
    for (const Index n : {32'767, 50'000, 1'000'000}) {
      EXPECT_GE(scratch_for(n), smaller) << trial.describe();
      EXPECT_LE(smaller = scratch_for(n), 16 * n * n * type.bytes) << trial.describe();
    }
    EXPECT_THROW(scratch_for(Index{1} << 40), OutOfMemory) << trial.describe();
  }
}

VERLA_INSTANTIATE(ContractMemory, targets());

class ContractBatches : public Contract {};

TEST_P(ContractBatches, HugeOnesPass) {
  const Sizes counts = dtype == Dtype::float32 ? Sizes{65'535, 65'536, 65'537, 1'000'000} : Sizes{65'537};
  for (const Index count : effort<Sizes>(counts, {257}, {33})) {
    for (const Example* example : Example::all()) {
      // Every size that a grid has a limit near is below a million, which only fused kernels get through quickly.
      const bool fused = example->name == "heevd" || example->name == "geqrf" || example->name == "factor_qr";
      if (count == 65'537 || count < 1000 || fused) {
        EXPECT_TRUE(works({example, example->make(generator, dtype, {3, 2}, count)}));
      }
    }
  }
}

// With room for the whole batch at once, no piece hides its size from the kernels.
TEST_P(ContractBatches, AHugeOnePassesAsOnePieceOnTheBlockedPaths) {
  force_tuning_down(queue);
  tuning_of<TridiagonalTuning>(queue).leaf_order = 2;
  tuning_of(queue).piece_bytes = Index{1} << 32;
  for (const Trial& trial : trials(Shape{3, 2}, effort(65'537, 67, 5))) EXPECT_TRUE(works(trial));
}

VERLA_INSTANTIATE(ContractBatches, targets({Dtype::float32, Dtype::complex128}));

class WideStrides : public Contract {};

TEST_P(WideStrides, AColumnStrideOfTwoToThe31GivesTheBitsOfAPackedMatrix) {
  constexpr Index stride = Index{1} << 31;
  const std::shared_ptr<void> memory = reserve_addresses(queue, backend, (2 * stride + 3) * Index{sizeof(float)});
  if (memory == nullptr) GTEST_SKIP() << "there is no room for 16 GiB";
  const MatrixView<float> wide{static_cast<float*>(memory.get()), 3, 3, 1, stride};
  on_both_routes([&] {
    for (const Trial& trial : trials(Shape{3, 3})) {
      Operands operands(queue, dtype, trial.with({.in_place = true}));
      const auto packed = operands.request.operands[0].as<float>();
      for (AnyView& operand : operands.request.operands) {
        if (operand.as<float>().data == packed.data) operand = wide;
      }
      queue.copy<float>(packed, wide);
      operands.launch(queue).wait();
      queue.copy<float>(wide, packed);
      EXPECT_TRUE(is_right(trial, operands.results()));
      // cuBLAS does not take such a stride, so on CUDA another kernel multiplies.
      if (backend == Backend::cuda) continue;
      EXPECT_TRUE(same_bits(operands.results(), run(trial))) << trial.describe();
    }
  });
}

VERLA_INSTANTIATE(WideStrides, targets({Dtype::float32}));

}  // namespace
}  // namespace verla::testing
