#include "backends/gpu/cuda/cublas.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <set>
#include <string_view>
#include <vector>

#include "backends/gpu/cuda/capture.hpp"

namespace verla::detail::gpu {
namespace {

/// With a workspace of its own, cuBLAS repeats its bits whatever other streams do, and allocates nothing in a graph.
constexpr std::size_t workspace_bytes = std::size_t{32} << 20U;  // NVIDIA's advice for Hopper

/// For the urgent side of a fork. It follows the other in one allocation.
constexpr std::size_t urgent_bytes = std::size_t{4} << 20U;

void* allocate_workspace() {
  void* memory = nullptr;
  const cudaError_t result = cudaMalloc(&memory, workspace_bytes + urgent_bytes);
  if (result == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw OutOfMemory("out of memory on cuda: " + std::to_string(workspace_bytes + urgent_bytes) +
                      " bytes were needed for cuBLAS");
  }
  demand(result, "allocating cuBLAS's workspace");
  return memory;
}

/// A graph may be replayed beside any other work, and after its queue is gone, so it has workspaces to itself. The
/// process keeps them for later graphs, since nothing can be freed where a graph's end is heard of.
class GraphWorkspaces {
 public:
  static GraphWorkspaces& all() {
    static auto* const workspaces = new GraphWorkspaces;  // outlives every queue, static ones too
    return *workspaces;
  }

  void* lend(const Context& context, std::shared_ptr<Signal> until, const std::shared_ptr<cublasContext>& handle) {
    const std::lock_guard lock(mutex_);
    const auto spare = std::ranges::find_if(loans_, [&](const Loan& loan) { return loan.is_spare(context); });
    Loan& loan =
        spare != loans_.end() ? *spare : loans_.emplace_back(Loan{context.id, allocate_workspace(), nullptr, {}});
    loan.until = std::move(until);
    loan.handles.insert(handle);
    return loan.memory;
  }

  void free_spares(const Context& context) {
    const std::lock_guard lock(mutex_);
    std::erase_if(loans_,
                  [&](const Loan& loan) { return loan.is_spare(context) && cudaFree(loan.memory) == cudaSuccess; });
  }

 private:
  struct Loan {
    std::uint64_t context;
    void* memory;
    std::shared_ptr<Signal> until;
    std::set<std::shared_ptr<cublasContext>> handles;  // destroying one waits for the device, which breaks a capture

    [[nodiscard]] bool is_spare(const Context& in) const { return context == in.id && until->done(); }
  };

  std::mutex mutex_;
  std::vector<Loan> loans_;
};

bool is_switched_on(const char* variable) {
  const char* const value = std::getenv(variable);
  return value != nullptr && std::string_view(value) != "0";
}

}  // namespace

Cublas::Cublas(const Context& context, cudaStream_t stream)
    : context_(context), stream_(stream), workspace_(allocate_workspace()) {
  read_environment();
  cublasHandle_t handle = nullptr;
  demand(cublasCreate(&handle), "starting");
  handle_.reset(handle, cublasDestroy);
  take_workspace(workspace_.get());
}

Cublas::~Cublas() {
  handle_.reset();
  GraphWorkspaces::all().free_spares(context_);
}

void Cublas::take_workspace(void* memory) {
  taken_ = static_cast<std::byte*>(memory);
  working_on_.reset();
}

void Cublas::work_on(cudaStream_t stream) {
  if (working_on_ == stream) return;
  const bool own = stream == stream_;
  demand(cublasSetStream(handle(), stream), "taking a stream");  // which drops the workspace
  demand(cublasSetWorkspace(handle(), own ? taken_ : taken_ + workspace_bytes, own ? workspace_bytes : urgent_bytes),
         "taking a workspace");
  working_on_ = stream;
}

void Cublas::prepare(bool capturing) {
  read_environment();
  if (!capturing) {
    if (capture_) take_workspace(workspace_.get());
    capture_.reset();
  } else if (const Capture capture(stream_); capture.id() != capture_) {
    take_workspace(GraphWorkspaces::all().lend(context_, capture.end_of_graph(), handle_));
    capture_ = capture.id();
  }
}

/// These variables change what cuBLAS's compute types mean. It does not say when it reads them, so one counts for good
/// once it has been seen.
void Cublas::read_environment() {
  static std::atomic<bool> seen_single = false;
  static std::atomic<bool> seen_double = false;
  if (is_switched_on("NVIDIA_TF32_OVERRIDE") || is_switched_on("CUBLAS_EMULATE_SINGLE_PRECISION")) seen_single = true;
  if (is_switched_on("CUBLAS_EMULATE_DOUBLE_PRECISION")) seen_double = true;
  coarse_single_ = seen_single;
  coarse_double_ = seen_double;
}

void demand(cublasStatus_t result, const char* doing) {
  if (result != CUBLAS_STATUS_SUCCESS)
    throw DeviceError(std::string("cuBLAS failed while ") + doing + ": " + cublasGetStatusString(result));
}

}  // namespace verla::detail::gpu
