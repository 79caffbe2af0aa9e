// The entry point of the CUDA module.
#include "runtime/module.hpp"

#include "backends/gpu/cuda/cuda_stream.hpp"

namespace verla::detail::gpu {
namespace {

std::string dotted(int major, int minor) { return std::to_string(major) + "." + std::to_string(minor); }

std::string cuda_name(int version) { return "CUDA " + dotted(version / 1000, version % 1000 / 10); }

std::vector<DeviceInfo> list_devices() {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) throw DeviceError("no NVIDIA driver is installed");
  int count = 0;
  const cudaError_t counted = cudaGetDeviceCount(&count);
  if (counted == cudaErrorInitializationError) {
    throw DeviceError("CUDA does not start. If this process was forked from one that used CUDA, spawn it instead");
  }
  demand(counted, "looking for GPUs");

  constexpr int least_capability = 75;
  std::vector<DeviceInfo> devices;
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp gpu{};
    demand(cudaGetDeviceProperties(&gpu, index), "looking at a GPU");
    if (gpu.major * 10 + gpu.minor < least_capability || gpu.memoryPoolsSupported == 0) continue;
    const std::string description = std::string(gpu.name) + ", compute capability " + dotted(gpu.major, gpu.minor) +
                                    ", " + cuda_name(CUDART_VERSION);
    devices.push_back({{DeviceKind::cuda, index}, description, gpu.totalGlobalMem});
  }
  if (devices.empty()) throw DeviceError("no GPU has compute capability 7.5 or later and stream-ordered memory pools");
  return devices;
}

std::shared_ptr<Stream> open(int index, const QueueOptions& /*options*/) {
  const Context context = Context::callers(index);
  const ContextScope scope(context);
  return std::make_shared<CudaStream>(index, context, std::nullopt);
}

int device_of([[maybe_unused]] cudaStream_t stream) {
  int index = 0;
#if CUDART_VERSION >= 12080
  demand(cudaStreamGetDevice(stream, &index), "finding a stream's device");
#else
  demand(cudaGetDevice(&index), "finding the current device");
#endif
  return index;
}

std::shared_ptr<Stream> wrap(void* native, std::optional<int> known_index) {
  auto* const stream = static_cast<cudaStream_t>(native);
  const int index = known_index ? *known_index : device_of(stream);
  const Context context = Context::callers(index);
  const ContextScope scope(context);
  return std::make_shared<CudaStream>(index, context, stream);
}

std::string versions() {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  const auto of_cublas = [](libraryPropertyType part) {
    int number = 0;
    cublasGetProperty(part, &number);
    return number;
  };
  return "kernels built with " + cuda_name(CUDART_VERSION) + "; driver for " + cuda_name(driver) + "; cuBLAS " +
         dotted(of_cublas(MAJOR_VERSION), of_cublas(MINOR_VERSION)) + "." + std::to_string(of_cublas(PATCH_LEVEL));
}

constexpr Module module{VERLA_INTERFACE_VERSION,
                        list_devices,
                        open,
                        wrap,
                        is_device_memory,
                        versions,
                        [](int) { return true; },
                        nullptr,
                        current_context_id,
                        [](const Stream& stream) { return static_cast<const CudaStream&>(stream).end_of_graph(); },
                        set_interruption_poll};

}  // namespace
}  // namespace verla::detail::gpu

extern "C" VERLA_API const verla::detail::Module* verla_module() { return &verla::detail::gpu::module; }
