#include "backends/gpu/cuda/capture.hpp"

#include <algorithm>
#include <atomic>
#include <tuple>
#include <vector>

namespace verla::detail::gpu {
namespace {

class GraphEnd final : public Signal {
 public:
  void wait() override { ended_.wait(false); }
  bool done() override { return ended_; }

  /// CUDA calls it on a thread of its own, where no call to CUDA is allowed.
  static void arrive(void* reference) {
    const std::unique_ptr<std::shared_ptr<GraphEnd>> end(static_cast<std::shared_ptr<GraphEnd>*>(reference));
    (*end)->ended_ = true;
    (*end)->ended_.notify_all();
  }

 private:
  std::atomic<bool> ended_ = false;
};

}  // namespace

Capture::Capture(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  demand(cudaStreamGetCaptureInfo(stream, &status, &id_, &graph_), "asking about a graph capture");
  if (status == cudaStreamCaptureStatusInvalidated) demand(cudaErrorStreamCaptureInvalidated, "capturing a graph");
  if (status != cudaStreamCaptureStatusActive) graph_ = nullptr;
}

std::shared_ptr<Signal> Capture::end_of_graph() const {
  const char* const doing = "tying memory to a graph";
  auto end = std::make_shared<GraphEnd>();
  auto reference = std::make_unique<std::shared_ptr<GraphEnd>>(end);
  cudaUserObject_t object = nullptr;
  demand(cudaUserObjectCreate(&object, reference.get(), GraphEnd::arrive, 1, cudaUserObjectNoDestructorSync), doing);
  std::ignore = reference.release();
  const cudaError_t retained = cudaGraphRetainUserObject(graph_, object, 1, 0);
  cudaUserObjectRelease(object, 1);
  demand(retained, doing);
  return end;
}

bool Capture::allocates(const void* address, int device) const {
  const char* const doing = "looking for memory in a graph";
  std::size_t count = 0;
  demand(cudaGraphGetNodes(graph_, nullptr, &count), doing);
  if (count == 0) return false;
  std::vector<cudaGraphNode_t> nodes(count);
  demand(cudaGraphGetNodes(graph_, nodes.data(), &count), doing);
  return std::any_of(nodes.rbegin(), nodes.rend(), [&](cudaGraphNode_t node) {
    cudaGraphNodeType type{};
    demand(cudaGraphNodeGetType(node, &type), doing);
    if (type != cudaGraphNodeTypeMemAlloc) return false;
    cudaMemAllocNodeParams memory{};
    demand(cudaGraphMemAllocNodeGetParams(node, &memory), doing);
    const std::uintptr_t offset =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(memory.dptr);
    return offset < memory.bytesize && memory.poolProps.location.id == device;
  });
}

}  // namespace verla::detail::gpu
