// The driver's contexts. The runtime works in whichever is current, and makes one on device 0 if none is, so every
// call to it is made inside a ContextScope.
#pragma once

#include <cuda.h>

#include <cstdint>

namespace verla::detail::gpu {

struct Context {
  CUcontext handle;
  std::uint64_t id;  ///< Unlike the handle, it is never used again.

  /// This thread's, if it has one on that device, and otherwise the primary one, which most libraries share.
  static Context callers(int device);
};

/// That of this thread's context, or 0.
std::uint64_t current_context_id();

/// Makes a context current, and then restores the caller's, or its lack of one. Meanwhile a graph capture on another
/// stream, which may be another thread's, neither forbids our calls nor is broken by them.
class ContextScope {
 public:
  explicit ContextScope(const Context& context) noexcept;
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

 private:
  CUcontext inner_;
  CUcontext outer_ = nullptr;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

// These need no context.

void destroy_event(CUevent event) noexcept;

/// Whether the address is in a GPU's own memory, which the host cannot touch.
bool is_device_memory(const void* address);

}  // namespace verla::detail::gpu
