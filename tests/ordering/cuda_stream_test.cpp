// A queue over the caller's own CUDA stream: ordering with the caller's work, and graphs.
#include "support/cuda_stream.hpp"

namespace verla::testing {
namespace {

class CudaStream : public WithCudaStream<Fixture> {
 protected:
  [[nodiscard]] Sizes orders() const { return effort<Sizes>({3, 32, 100, 600}, {}, both_paths); }
};

TEST_P(CudaStream, ACallWaitsForInputThatTheCallersStreamIsStillWriting) {
  for (const Index n : both_paths) {
    const Dense a = generator.random(n);
    const GuardedArray source(wrapped, dtype, a);
    const Problem problem(wrapped, dtype, a * not_a_number);
    const Gate slow(stream.get(), std::chrono::milliseconds(100));
    cuda_call(cudaMemcpyAsync(problem.input().view<std::byte>().data, source.view<std::byte>().data, n * n * type.bytes,
                              cudaMemcpyDeviceToDevice, stream.get()));
    problem.launch(wrapped).wait();
    EXPECT_TRUE(passes(a, problem.answer()));
  }
}

TEST_P(CudaStream, ACallDoesNotWaitForTheDevice) {
  if (is_light_run()) GTEST_SKIP() << "compute-sanitizer makes launches wait";
  for (const Index n : both_paths) {
    const Dense a = generator.random(n);
    const Problem problem(wrapped, dtype, a);
    // The driver may wait while it loads a kernel for the first time.
    problem.launch(wrapped).wait();
    {
      const Gate shut(stream.get(), std::chrono::seconds(10));
      EXPECT_FALSE(problem.launch(wrapped).done());
    }
    EXPECT_TRUE(passes(a, problem.answer()));
  }
}

TEST_P(CudaStream, AGraphReplaysOnNewInput) {
  for (const Index n : orders()) {
    const Index count = n <= 100 ? 3 : 1;
    for (const Request& request : {Request{}, Request{.scratch = ScratchFill::junk}, Request{.vectors = false}}) {
      const Problem problem(wrapped, dtype, generator.random(n, count), request);
      const auto graph = capture([&] { problem.launch(wrapped); });
      const auto replay = [&](const Dense& a) {
        problem.input().write(a);
        cuda_call(cudaGraphLaunch(graph.get(), stream.get()));
        return problem.answer();
      };
      EXPECT_TRUE(is_refused(replay(Dense(n, n, count, infinity)), Status::non_finite_input));
      // The two deflate differently, which a graph must not have fixed when it was captured.
      for (const Dense& a : {generator.random(n, count), Dense(n, n, count, 1.0)}) {
        const Answer answer = replay(a);
        EXPECT_TRUE(request.vectors ? passes(a, answer) : has_spectrum(a, answer, solve(a).values));
        EXPECT_TRUE(same_bits(answer, solve(a, request))) << "n = " << n;
      }
    }
  }
}

TEST_P(CudaStream, TheValueLevelRefusesToBeCaptured) {
  const GuardedArray a(wrapped, Dtype::float64, identity(4));
  std::ignore =
      capture([&] { EXPECT_TRUE(throws<InvalidArgument>([&] { eigh(wrapped, a.view<double>()); }, {"eigh"})); });
}

VERLA_INSTANTIATE(CudaStream, targets({all_dtypes.begin(), all_dtypes.end()}, {Backend::cuda}));

}  // namespace
}  // namespace verla::testing
