// A queue over the caller's own CUDA stream: ordering with the caller's work, and graphs.
#include "support/cuda_stream.hpp"

#include <thread>

#include "contract/fixture.hpp"

namespace verla::testing {
namespace {

class CudaStream : public WithCudaStream<Fixture> {};

TEST_P(CudaStream, TheValueLevelRefusesToBeCaptured) {
  const GuardedArray a(wrapped, Dtype::float64, identity(4));
  std::ignore =
      capture([&] { EXPECT_TRUE(throws<InvalidArgument>([&] { eigh(wrapped, a.view<double>()); }, {"eigh"})); });
}

TEST_P(CudaStream, AQueueJoinsACaptureByFollowingItsEvent) {
  for (const Index n : both_paths) {
    const Dense a = generator.random(n);
    const Operands problem(wrapped, dtype, heevd_call(a, dtype));
    const auto mark = [](const Queue& on, const Ordering& ordering) {
      return on.copy<float>(VectorView<float>{}, VectorView<float>{}, ordering);
    };
    Event captured;
    const auto graph = capture([&] {
      captured = problem.launch(queue, {mark(wrapped, {})});
      mark(wrapped, {{captured}});
    });
    cuda_call(cudaGraphLaunch(graph.get(), stream.get()));
    EXPECT_TRUE(passes(a, answer_of(problem)));
    EXPECT_TRUE(throws<InvalidArgument>([&] { mark(queue, {{captured}}); }, {"captured"}));
  }
}

TEST_P(CudaStream, GraphsReplaySideBySideAfterTheirQueueIsGone) {
  // cuBLAS cuts a long inner dimension into parts, which it adds up in its workspace.
  const Index n = 64;
  const Index depth = effort(1 << 16, 0, 1 << 12);
  dispatch(dtype, [&]<class T>() {
    std::optional<Queue> maker = cuda::wrap(stream.get());
    const std::array streams{make_stream(), make_stream()};
    std::vector<Matrix<T>> factors;
    std::vector<Matrix<T>> products;
    std::vector<std::shared_ptr<CUgraphExec_st>> graphs;
    for (const float entry : {1.0F, 2.0F}) {
      const std::vector<T> entries(n * depth, T(entry));
      const MatrixView<T> a = factors.emplace_back(queue, column_major(entries.data(), n, depth));
      const MatrixView<T> c = products.emplace_back(queue, n, n);
      graphs.push_back(capture([&] { gemm<T>(*maker, 1, a, a.transposed(), 0, c); }));
    }
    maker.reset();
    for (Index round = 0; round < effort(30, 0, 1); ++round) {
      for (int k = 0; k < 2; ++k) cuda_call(cudaGraphLaunch(graphs[k].get(), streams[k].get()));
      for (int k = 0; k < 2; ++k) {
        cuda_call(cudaStreamSynchronize(streams[k].get()));
        ASSERT_EQ(std::ranges::count(products[k].to_host(), T(static_cast<float>(depth * (k + 1) * (k + 1)))), n * n);
      }
    }
  });
}

TEST_P(CudaStream, ACopyFromTheHostWaitsForWhatWritesItsSource) {
  for (const Index stride : {1, 2}) {
    std::array<float, 4> source{};
    const Vector<float> target(queue, 2);
    const auto write_late = [](void* numbers) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      std::fill_n(static_cast<float*>(numbers), 4, 7.0F);
    };
    cuda_call(cudaLaunchHostFunc(stream.get(), write_late, source.data()));
    const Event written = wrapped.copy<float>(VectorView<float>{}, VectorView<float>{});
    queue.copy<float>(VectorView<float>{source.data(), 2, stride}, target, {{written}}).wait();
    EXPECT_EQ(target.to_host(), (std::vector<float>{7, 7}));
  }
}

TEST_P(CudaStream, ACallTakesMemoryThatTheGraphAllocates) {
  const float three = 3;
  const Vector<float> x(wrapped, contiguous(&three, 1));
  const auto graph = capture([&] {
    void* memory = nullptr;
    cuda_call(cudaMallocAsync(&memory, sizeof(float), stream.get()));
    const VectorView<float> y = contiguous(static_cast<float*>(memory), 1);
    wrapped.copy<float>(x, y);
    axpy<float>(wrapped, 1, y, x);
    cuda_call(cudaFreeAsync(memory, stream.get()));
  });
  cuda_call(cudaGraphLaunch(graph.get(), stream.get()));
  EXPECT_EQ(x.to_host()[0], 6);
}

VERLA_INSTANTIATE(CudaStream, targets({all_dtypes.begin(), all_dtypes.end()}, {Backend::cuda}));

}  // namespace
}  // namespace verla::testing
