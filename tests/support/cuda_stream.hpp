// Adds to a fixture a queue over the caller's own CUDA stream.
#pragma once

#include <chrono>
#include <future>
#include <memory>
#include <stdexcept>

#include "support/fixture.hpp"
#include "verla/cuda.hpp"

namespace verla::testing {

inline void cuda_call(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

inline std::shared_ptr<CUstream_st> make_stream() {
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

template <class Base>
class WithCudaStream : public Base {
 protected:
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

}  // namespace verla::testing
