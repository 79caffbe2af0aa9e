#include "backends/gpu/cuda/cuda_stream.hpp"

#include <array>
#include <limits>
#include <utility>

#include "backends/gpu/cuda/capture.hpp"
#include "backends/gpu/kernels.hpp"

namespace verla::detail::gpu {
namespace {

void (*interruption_poll)() = [] {};  // set before any stream is made

using OwnedEvent = Owned<cudaEvent_t, destroy_event>;

OwnedEvent make_event() {
  cudaEvent_t event = nullptr;
  demand(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  return OwnedEvent(event);
}

/// Orders the later work of one stream after what another has been given so far.
void order_after(cudaStream_t later, cudaStream_t earlier) {
  const OwnedEvent event = make_event();
  demand(cudaEventRecord(event.get(), earlier), "recording an event");
  demand(cudaStreamWaitEvent(later, event.get()), "ordering work after an event");
}

class CudaSignal final : public Signal {
 public:
  CudaSignal(const Context& context, cudaStream_t stream, bool captured) : context_(context), captured_(captured) {
    demand(cudaEventRecord(event_.get(), stream), "recording an event");
  }

  void wait() override {
    if (captured_) throw InvalidArgument("wait: expected work that runs, got work that was captured in a CUDA graph");
    const ContextScope scope(context_);
    demand(cudaEventSynchronize(event_.get()), "running the queued work");
  }

  bool done() override {
    const ContextScope scope(context_);
    return captured_ || cudaEventQuery(event_.get()) != cudaErrorNotReady;
  }

  [[nodiscard]] cudaEvent_t event() const { return event_.get(); }
  [[nodiscard]] bool captured() const { return captured_; }

 private:
  Context context_;
  bool captured_;
  OwnedEvent event_ = make_event();
};

Tuning tuning_for(int device) {
  const auto ask = [&](cudaDeviceAttr attribute) {
    int value = 0;
    demand(cudaDeviceGetAttribute(&value, attribute, device), "asking about the GPU");
    return value;
  };
  Tuning tuning = default_tuning();
  tuning.slow_double = ask(cudaDevAttrSingleToDoublePrecisionPerfRatio) > 2;
  tuning.group_threads = ask(cudaDevAttrMaxThreadsPerBlock);
  tuning.group_bytes = ask(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  if (ask(cudaDevAttrCooperativeLaunch) != 0) tuning.together_groups = ask(cudaDevAttrMultiProcessorCount);
  return tuning;
}

/// The sizes of a launch, for a kernel that is then ready for them.
cudaLaunchConfig_t prepare_launch(CudaStream& stream, const void* function, Index groups, int threads,
                                  int shared_bytes) {
  if (groups > std::numeric_limits<int>::max()) throw DeviceError("a kernel needs more than 2^31 groups");
  stream.poll_between_launches();
  static const Index without_asking = default_tuning().group_bytes;
  if (shared_bytes > without_asking) {  // always the most, since other threads launch it too
    demand(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, stream.most_shared_bytes),
           "giving a kernel its shared memory");
  }
  return {dim3(static_cast<unsigned>(groups)),
          dim3(static_cast<unsigned>(threads)),
          static_cast<std::size_t>(shared_bytes),
          stream.current(),
          nullptr,
          0};
}

/// `manner` has one more attribute, unless it is to be ignored.
void start_kernel(CudaStream& stream, cudaLaunchConfig_t config, cudaLaunchAttribute manner, const void* function,
                  void* argument) {
  std::array<cudaLaunchAttribute, 2> attributes{manner};
  config.attrs = attributes.data();
  config.numAttrs = manner.id == cudaLaunchAttributeIgnore ? 0 : 1;
  if (stream.launches_early(function) && manner.id != cudaLaunchAttributeCooperative) {
    attributes[config.numAttrs].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[config.numAttrs++].val.programmaticStreamSerializationAllowed = 1;
  }
  demand(cudaLaunchKernelExC(&config, function, &argument), "launching a kernel");
}

}  // namespace

void launch_kernel(Stream& stream, const void* function, Index groups, int threads, int shared_bytes, void* argument,
                   bool together) {
  auto& own = static_cast<CudaStream&>(stream);
  cudaLaunchAttribute manner{};
  manner.id = together ? cudaLaunchAttributeCooperative : cudaLaunchAttributeIgnore;
  manner.val.cooperative = 1;
  start_kernel(own, prepare_launch(own, function, groups, threads, shared_bytes), manner, function, argument);
}

bool launch_in_clusters(Stream& stream, const void* function, Index groups, int cluster_groups, int threads,
                        int shared_bytes, void* argument) {
  auto& own = static_cast<CudaStream&>(stream);
  if (!own.has_hopper_code(function)) return false;
  const cudaLaunchConfig_t config = prepare_launch(own, function, groups, threads, shared_bytes);
  int most = 0;
  demand(cudaFuncSetAttribute(function, cudaFuncAttributeNonPortableClusterSizeAllowed, 1), "allowing large clusters");
  demand(cudaOccupancyMaxPotentialClusterSize(&most, function, &config), "asking about clusters");
  if (cluster_groups > most) return false;
  cudaLaunchAttribute manner{};
  manner.id = cudaLaunchAttributeClusterDimension;
  manner.val.clusterDim = {static_cast<unsigned>(cluster_groups), 1, 1};
  start_kernel(own, config, manner, function, argument);
  return true;
}

void set_interruption_poll(void (*poll)()) { interruption_poll = poll; }

CudaStream::CudaStream(int device, const Context& context, std::optional<cudaStream_t> callers)
    : Stream({DeviceKind::cuda, device}, tuning_for(device)),
      most_shared_bytes(static_cast<int>(tuning.group_bytes)),
      context_(context),
      owned_(callers ? nullptr : make_stream()),
      stream_(callers.value_or(owned_.get())),
      current_(stream_),
      pool_(std::in_place, device, stream_),
      cublas_(std::in_place, context, stream_) {
  provide_kernels(*this);
  provide_cublas_multiply(*this);
}

CudaStream::~CudaStream() {
  const ContextScope scope(context_);
  cublas_.reset();
  pool_.reset();
  urgent_.reset();
  owned_.reset();
}

bool CudaStream::follow(const Signals& after) {
  bool capturing = is_recording();
  for (const auto& signal : after) {
    const auto* const own = dynamic_cast<const CudaSignal*>(signal.get());
    if (own == nullptr || (capturing && !own->captured())) {
      signal->wait();  // CUDA cannot wait for another back end's work, nor a graph for work outside it
    } else if (!own->captured()) {
      demand(cudaStreamWaitEvent(stream_, own->event()), "ordering work after an event");
    } else {
      capturing = cudaStreamWaitEvent(stream_, own->event()) == cudaSuccess && is_recording();
      if (capturing) continue;
      cudaGetLastError();
      throw InvalidArgument(
          "after: expected work that runs, or a capture that this queue can join, got work that was captured in a CUDA "
          "graph");
    }
  }
  return capturing;
}

std::shared_ptr<Signal> CudaStream::submit(const Signals& after, std::function<void()> work) {
  const ContextScope scope(context_);
  const bool captured = follow(after);
  const std::lock_guard lock(launching_);
  capturing_ = captured;
  cublas_prepared_ = false;
  try {
    work();
  } catch (...) {
    if (!captured) cudaStreamSynchronize(stream_);  // the caller gets no event, and may free its arrays
    throw;
  }
  return std::make_shared<CudaSignal>(context_, stream_, captured);
}

std::shared_ptr<Signal> CudaStream::end_of_graph() const {
  const ContextScope scope(context_);
  const Capture capture(stream_);
  return capture ? capture.end_of_graph() : nullptr;
}

const Cublas& CudaStream::cublas() {
  if (!std::exchange(cublas_prepared_, true)) cublas_->prepare(capturing_);
  cublas_->work_on(current_);
  return *cublas_;
}

void CudaStream::side_by_side(const std::function<void()>& urgent, const std::function<void()>& bulk) {
  if (!urgent_) urgent_ = make_stream(Priority::highest);
  order_after(urgent_.get(), stream_);
  try {
    current_ = urgent_.get();
    urgent();
    current_ = stream_;
    bulk();
  } catch (...) {
    current_ = stream_;
    order_after(stream_, urgent_.get());
    throw;
  }
  order_after(stream_, urgent_.get());
}

void CudaStream::poll_between_launches() {
  constexpr unsigned launches_per_poll = 16;
  if (++launches_ % launches_per_poll == 0 && !capturing_ && current_ == stream_) interruption_poll();
}

bool CudaStream::has_hopper_code(const void* kernel) {
  if (!hopper_code_) {  // all kernels are compiled for the same architectures, so one speaks for all
    constexpr int hopper = 90;
    cudaFuncAttributes attributes{};
    demand(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
    hopper_code_ = attributes.ptxVersion >= hopper;
    from_ptx_ = attributes.binaryVersion != attributes.ptxVersion;
  }
  return *hopper_code_;
}

void* CudaStream::allocate(Index bytes, Lifetime lifetime) {
  const ContextScope scope(context_);
  return pool_->allocate(bytes, lifetime);
}

void CudaStream::release(void* memory) noexcept {
  const ContextScope scope(context_);
  pool_->release(memory);
}

bool CudaStream::reaches(const void* address) const {
  const ContextScope scope(context_);
  cudaPointerAttributes attributes{};
  const cudaError_t result = cudaPointerGetAttributes(&attributes, address);
  if (result == cudaSuccess) {
    const bool on_a_device = attributes.type == cudaMemoryTypeDevice;
    if (on_a_device && attributes.device == device().index) return true;
    if (!on_a_device && attributes.type != cudaMemoryTypeUnregistered) return attributes.devicePointer == address;
  }
  if (const Capture capture(stream_); capture && capture.allocates(address, device().index)) return true;
  demand(result, "looking up a pointer");
  return false;
}

bool CudaStream::is_recording() const {
  const ContextScope scope(context_);
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  demand(cudaStreamIsCapturing(stream_, &status), "asking about a graph capture");
  return status != cudaStreamCaptureStatusNone;
}

std::shared_ptr<Tally> CudaStream::host_tally() {
  const ContextScope scope(context_);
  return make_pinned_tally(context_.id);
}

void CudaStream::copy_bytes(const void* from, void* to, Index bytes) {
  demand(cudaMemcpyAsync(to, from, static_cast<std::size_t>(bytes), cudaMemcpyDefault, current_), "copying");
}

void CudaStream::zero_bytes(void* memory, Index bytes) {
  demand(cudaMemsetAsync(memory, 0, static_cast<std::size_t>(bytes), current_), "clearing memory");
}

void CudaStream::drain() { demand(cudaStreamSynchronize(stream_), "running the queued work"); }

}  // namespace verla::detail::gpu
