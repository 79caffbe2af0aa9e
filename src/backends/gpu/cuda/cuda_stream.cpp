#include "backends/gpu/cuda/cuda_stream.hpp"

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

}  // namespace

void launch_kernel(Stream& stream, const void* function, Index groups, int threads, int shared_bytes, void* argument,
                   bool together) {
  if (groups > std::numeric_limits<int>::max()) throw DeviceError("a kernel needs more than 2^31 groups");
  auto& own = static_cast<CudaStream&>(stream);
  own.poll_between_launches();
  static const Index without_asking = default_tuning().group_bytes;
  if (shared_bytes > without_asking) {  // always the most, since other threads launch it too
    demand(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, own.most_shared_bytes),
           "giving a kernel its shared memory");
  }
  cudaLaunchAttribute manner{};
  if (together) {
    manner.id = cudaLaunchAttributeCooperative;
    manner.val.cooperative = 1;
  } else {
    manner.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    manner.val.programmaticStreamSerializationAllowed = 1;
  }
  const cudaLaunchConfig_t config{dim3(static_cast<unsigned>(groups)),
                                  dim3(static_cast<unsigned>(threads)),
                                  static_cast<std::size_t>(shared_bytes),
                                  own.current(),
                                  &manner,
                                  own.launches_early(function) || together ? 1U : 0U};
  demand(cudaLaunchKernelExC(&config, function, &argument), "launching a kernel");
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
