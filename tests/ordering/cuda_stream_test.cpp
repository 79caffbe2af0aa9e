// A queue over the caller's own CUDA stream: ordering with the caller's work, and graphs.
#include <chrono>
#include <future>
#include <memory>
#include <stdexcept>

#include "support/fixture.hpp"
#include "verla/cuda.hpp"

namespace verla::testing {
namespace {

void cuda_call(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

std::shared_ptr<CUstream_st> make_stream() {
  cudaStream_t stream = nullptr;
  cuda_call(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

/// Holds a stream back until it is opened or its patience ends.
class Gate {
 public:
  Gate(cudaStream_t stream, std::chrono::milliseconds patience) : stream_(stream), patience_(patience) {
    const auto hold = [](void* self) {
      const Gate& gate = *static_cast<Gate*>(self);
      gate.opened_.wait_for(gate.patience_);
    };
    cuda_call(cudaLaunchHostFunc(stream, hold, this));
  }
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() {
    latch_.set_value();
    cudaStreamSynchronize(stream_);
  }

 private:
  cudaStream_t stream_;
  std::chrono::milliseconds patience_;
  std::promise<void> latch_;
  std::future<void> opened_ = latch_.get_future();
};

class CudaStream : public Fixture {
 protected:
  [[nodiscard]] Sizes orders() const { return effort<Sizes>({3, 32, 100, 600}, {}, both_paths); }

  [[nodiscard]] std::shared_ptr<CUgraphExec_st> capture(const std::function<void()>& calls) const {
    cuda_call(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
    EXPECT_NO_THROW(calls());
    cudaGraph_t graph = nullptr;
    cuda_call(cudaStreamEndCapture(stream.get(), &graph));
    const std::shared_ptr<CUgraph_st> owner(graph, cudaGraphDestroy);
    cudaGraphExec_t executable = nullptr;
    cuda_call(cudaGraphInstantiate(&executable, graph, 0));
    return {executable, cudaGraphExecDestroy};
  }

  const std::shared_ptr<CUstream_st> stream = make_stream();
  const Queue wrapped = cuda::wrap(stream.get());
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
