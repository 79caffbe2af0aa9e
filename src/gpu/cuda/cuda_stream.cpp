#include "gpu/cuda/cuda_stream.hpp"

#include <limits>

#include "gpu/kernels/kernels.hpp"

namespace verla::detail::gpu {
namespace {

class CudaSignal final : public Signal {
 public:
  CudaSignal(int device, cudaStream_t stream, bool captured) : device_(device), captured_(captured) {
    cudaEvent_t event = nullptr;
    demand(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
    event_.reset(event);
    demand(cudaEventRecord(event, stream), "recording an event");
  }

  void wait() override {
    if (captured_) throw InvalidArgument("wait: expected work that runs, got work that was captured in a CUDA graph");
    const DeviceScope scope(device_);
    demand(cudaEventSynchronize(event_.get()), "running the queued work");
  }

  bool done() override {
    const DeviceScope scope(device_);
    return captured_ || cudaEventQuery(event_.get()) != cudaErrorNotReady;
  }

  [[nodiscard]] cudaEvent_t event() const { return event_.get(); }
  [[nodiscard]] bool captured() const { return captured_; }

 private:
  int device_;
  bool captured_;
  Owned<cudaEvent_t, cudaEventDestroy> event_;
};

/// The second of two stages is undone in double precision, which is too slow for that on a graphics card.
Tuning tuning_for(int device) {
  int slowdown = 0;
  demand(cudaDeviceGetAttribute(&slowdown, cudaDevAttrSingleToDoublePrecisionPerfRatio, device),
         "asking about the GPU");
  Tuning tuning = default_tuning;
  if (slowdown > 2) tuning.band_order = tuning.band_vectors_order = INT64_MAX;
  return tuning;
}

}  // namespace

void launch_kernel(Stream& stream, const void* function, Index groups, int threads, int shared_bytes, void* argument) {
  if (groups > std::numeric_limits<int>::max()) throw DeviceError("a kernel needs more than 2^31 groups");
  auto& own = static_cast<CudaStream&>(stream);
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{dim3(static_cast<unsigned>(groups)),
                                  dim3(static_cast<unsigned>(threads)),
                                  static_cast<std::size_t>(shared_bytes),
                                  own.native(),
                                  &early,
                                  own.launches_early(function) ? 1U : 0U};
  demand(cudaLaunchKernelExC(&config, function, &argument), "launching a kernel");
}

CudaStream::CudaStream(int device, std::optional<cudaStream_t> callers)
    : Stream({DeviceKind::cuda, device}, tuning_for(device)),
      owned_(callers ? nullptr : make_stream()),
      stream_(callers.value_or(owned_.get())),
      pool_(device, stream_) {
  // With a workspace of its own, cuBLAS repeats its bits whatever other streams do, and allocates nothing in a graph.
  constexpr std::size_t workspace_bytes = std::size_t{32} << 20U;  // NVIDIA's advice for Hopper
  void* workspace = nullptr;
  demand(cudaMalloc(&workspace, workspace_bytes), "allocating cuBLAS's workspace");
  cublas_workspace_.reset(workspace);
  cublasHandle_t handle = nullptr;
  demand(cublasCreate(&handle), "starting");
  cublas_.reset(handle);
  demand(cublasSetStream(handle, stream_), "taking a stream");
  demand(cublasSetWorkspace(handle, workspace, workspace_bytes), "taking a workspace");

  provide_kernels(*this);
  provide_cublas_multiply(*this);
}

CudaStream::~CudaStream() {
  const DeviceScope scope(device().index);
  cublas_.reset();  // waits for the device
  cublas_workspace_.reset();
}

std::shared_ptr<Signal> CudaStream::submit(const Signals& after, std::function<void()> work) {
  const DeviceScope scope(device().index);
  const bool captured = is_recording();
  std::vector<cudaEvent_t> events;
  for (const auto& signal : after) {
    // CUDA cannot wait for another back end's work, nor a graph for work outside it. Then this thread does.
    const auto* const own = dynamic_cast<const CudaSignal*>(signal.get());
    if (own != nullptr && own->captured() == captured) {
      events.push_back(own->event());
    } else {
      signal->wait();
    }
  }
  const std::lock_guard lock(launching_);
  for (cudaEvent_t event : events) demand(cudaStreamWaitEvent(stream_, event), "ordering work after an event");
  capturing_ = captured;
  work();
  return std::make_shared<CudaSignal>(device().index, stream_, captured);
}

bool CudaStream::launches_early(const void* kernel) {
  if (!kernels_wait_) {  // all kernels are compiled for the same architectures, so one speaks for all
    constexpr int hopper = 90;
    cudaFuncAttributes attributes{};
    demand(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
    kernels_wait_ = attributes.ptxVersion >= hopper;
    from_ptx_ = attributes.binaryVersion != attributes.ptxVersion;
  }
  return *kernels_wait_ && !capturing_;
}

void* CudaStream::allocate(Index bytes, Lifetime lifetime) {
  const DeviceScope scope(device().index);
  return pool_.allocate(bytes, lifetime);
}

void CudaStream::release(void* memory) noexcept {
  const DeviceScope scope(device().index);
  pool_.release(memory);
}

bool CudaStream::reaches(const void* address) const {
  const DeviceScope scope(device().index);
  cudaPointerAttributes attributes{};
  demand(cudaPointerGetAttributes(&attributes, address), "looking up a pointer");
  if (attributes.type == cudaMemoryTypeDevice) return attributes.device == device().index;
  return attributes.type != cudaMemoryTypeUnregistered && attributes.devicePointer == address;
}

bool CudaStream::is_recording() const {
  const DeviceScope scope(device().index);
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  demand(cudaStreamIsCapturing(stream_, &status), "asking about a graph capture");
  return status != cudaStreamCaptureStatusNone;
}

std::shared_ptr<Tally> CudaStream::host_tally() {
  const DeviceScope scope(device().index);
  return make_pinned_tally();
}

void CudaStream::copy_bytes(const void* from, void* to, Index bytes) {
  demand(cudaMemcpyAsync(to, from, static_cast<std::size_t>(bytes), cudaMemcpyDefault, stream_), "copying");
}

void CudaStream::zero_bytes(void* memory, Index bytes) {
  demand(cudaMemsetAsync(memory, 0, static_cast<std::size_t>(bytes), stream_), "clearing memory");
}

void CudaStream::drain() { demand(cudaStreamSynchronize(stream_), "running the queued work"); }

}  // namespace verla::detail::gpu
