// The caller's own CUDA stream: ordering with the caller's work, and graphs.
#include "support/cuda_stream.hpp"
#include "contract/fixture.hpp"

namespace verla::testing {
namespace {

class ContractCudaStream : public WithCudaStream<Contract> {};

TEST_P(ContractCudaStream, ACallNeitherWaitsForTheStreamNorOvertakesIt) {
  if (is_light_run()) GTEST_SKIP() << "compute-sanitizer makes launches wait";
  for (const Shape shape : small_and_large) {
    const std::vector<Trial> earlier = trials(shape);
    for (std::size_t k = 0; const Trial& trial : trials(shape)) {
      const Operands source(wrapped, dtype, trial);
      const Operands operands(wrapped, dtype, earlier[k]);
      // The driver may wait while it loads a kernel for the first time.
      operands.launch(wrapped, {operands.take_inputs(wrapped, Operands(wrapped, dtype, earlier[k++]))}).wait();
      {
        const Gate shut(stream.get(), std::chrono::seconds(10));
        operands.take_inputs(wrapped, source);
        EXPECT_FALSE(operands.launch(wrapped).done()) << trial.describe();
      }
      EXPECT_TRUE(is_right(trial, operands.results()));
    }
  }
}

TEST_P(ContractCudaStream, AGraphReplaysOnNewInput) {
  for (const Shape shape : effort<Shapes>({{3, 2}, {32, 5}, {100, 70}, {600, 50}, {2500, 7}}, {}, small_and_large)) {
    const std::vector<Trial> captured = trials(shape, 2);
    for (std::size_t k = 0; const Trial& trial : trials(shape, 2)) {
      Trial bad = captured[k++].with({.scratch = shape.cols % 2 == 0 ? ScratchFill::junk : ScratchFill::pool});
      const Operands operands(wrapped, dtype, bad);
      const auto graph = capture([&] { operands.launch(wrapped); });
      const auto replay = [&](const Trial& on) {
        operands.take_inputs(wrapped, Operands(wrapped, dtype, on)).wait();
        cuda_call(cudaGraphLaunch(graph.get(), stream.get()));
        return operands.results();
      };
      Dense& a = bad.given.inputs[0];
      // Ones have another rank and deflate otherwise, which a graph must not have fixed when it was captured.
      a = stack({a.member(0) * infinity, Dense(a.rows, a.cols, 1, 1.0)});
      a = rounded(a, dtype);
      const Results refused = replay(bad);
      EXPECT_TRUE(is_refused(bad, refused.member(0)));
      EXPECT_TRUE(same_bits(refused.member(1), run(bad).member(1))) << trial.describe();
      const Results results = replay(trial);
      EXPECT_TRUE(is_right(trial, results));
      EXPECT_TRUE(same_bits(results, run(trial))) << trial.describe();
    }
  }
}

TEST_P(ContractCudaStream, ACallThatWaitsRefusesToBeCaptured) {
  for (const Trial& trial : trials(Shape{4, 4})) {
    const Operands operands(wrapped, dtype, trial);
    std::ignore = capture([&] {
      EXPECT_TRUE(
          throws<InvalidArgument>([&] { detail::complete(wrapped, operands.request); }, {trial.example->routine}));
    });
  }
}

VERLA_INSTANTIATE(ContractCudaStream, targets({all_dtypes.begin(), all_dtypes.end()}, {Backend::cuda}));

}  // namespace
}  // namespace verla::testing
