#include "backends/gpu/cuda/context.hpp"

#include <dlfcn.h>

#include <array>
#include <string>

#include "verla/error.hpp"

namespace verla::detail::gpu {
namespace {

/// The module does not link to the driver, so that it can load and say that there is none. By now the runtime has found
/// a driver for CUDA 12, which has all of these.
class Driver {
  void* library_ = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);

  template <class... Arguments>
  struct Entry {
    Entry(void* library, const char* name) : call(reinterpret_cast<CUresult (*)(Arguments...)>(dlsym(library, name))) {}
    CUresult (*call)(Arguments...);
  };

 public:
  Entry<CUcontext*> get_current{library_, "cuCtxGetCurrent"};
  Entry<CUcontext> set_current{library_, "cuCtxSetCurrent"};
  Entry<CUdevice*> current_device{library_, "cuCtxGetDevice"};
  Entry<CUcontext, unsigned long long*> get_id{library_, "cuCtxGetId"};
  Entry<CUdevice*, int> get_device{library_, "cuDeviceGet"};
  Entry<CUcontext*, CUdevice> retain_primary{library_, "cuDevicePrimaryCtxRetain"};
  Entry<CUstreamCaptureMode*> exchange_capture_mode{library_, "cuThreadExchangeStreamCaptureMode"};
  Entry<CUevent> destroy_event{library_, "cuEventDestroy_v2"};
  Entry<unsigned, CUpointer_attribute*, void**, CUdeviceptr> look_up{library_, "cuPointerGetAttributes"};
  Entry<CUresult, const char**> explain{library_, "cuGetErrorString"};
};

const Driver& driver() {
  static const Driver entries;
  return entries;
}

void demand_of_driver(CUresult result, const char* doing) {
  if (result == CUDA_SUCCESS) return;
  const char* reason = nullptr;
  driver().explain.call(result, &reason);
  throw DeviceError(std::string("CUDA failed while ") + doing + ": " + (reason != nullptr ? reason : "unknown error"));
}

CUdevice device_at(int index) {
  CUdevice device = 0;
  demand_of_driver(driver().get_device.call(&device, index), "finding a GPU");
  return device;
}

Context identified(CUcontext handle) {
  unsigned long long id = 0;
  demand_of_driver(driver().get_id.call(handle, &id), "asking about a context");
  return {handle, id};
}

/// It is never released, as the runtime never releases it.
Context primary(int device) {
  CUcontext handle = nullptr;
  demand_of_driver(driver().retain_primary.call(&handle, device_at(device)), "starting a GPU");
  return identified(handle);
}

}  // namespace

Context Context::callers(int device) {
  CUdevice current = 0;
  if (driver().current_device.call(&current) != CUDA_SUCCESS || current != device_at(device)) return primary(device);
  CUcontext handle = nullptr;
  driver().get_current.call(&handle);
  return identified(handle);
}

std::uint64_t current_context_id() {
  CUcontext handle = nullptr;
  unsigned long long id = 0;
  driver().get_current.call(&handle);
  if (handle != nullptr) driver().get_id.call(handle, &id);
  return id;
}

ContextScope::ContextScope(const Context& context) noexcept : inner_(context.handle) {
  driver().get_current.call(&outer_);
  if (outer_ != inner_) driver().set_current.call(inner_);
  driver().exchange_capture_mode.call(&mode_);
}

ContextScope::~ContextScope() {
  driver().exchange_capture_mode.call(&mode_);
  if (outer_ != inner_) driver().set_current.call(outer_);
}

void destroy_event(CUevent event) noexcept { driver().destroy_event.call(event); }

bool is_device_memory(const void* address) {
  unsigned type = 0;
  unsigned managed = 0;
  std::array names{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
  std::array<void*, 2> values{&type, &managed};
  const CUresult result =
      driver().look_up.call(names.size(), names.data(), values.data(), reinterpret_cast<CUdeviceptr>(address));
  return result == CUDA_SUCCESS && type == CU_MEMORYTYPE_DEVICE && managed == 0;
}

}  // namespace verla::detail::gpu
