// Running Verla on a CUDA stream of your own. This header needs CUDA's; libverla itself does not link to CUDA.
#pragma once

#include <cuda_runtime_api.h>

#include "verla/queue.hpp"

namespace verla {

namespace detail {
VERLA_API Queue wrap_native_stream(DeviceKind kind, void* stream);
}  // namespace detail

namespace cuda {

/// A queue whose calls are ordered on `stream`, which must outlive it and its arrays. Make it before a graph capture
/// begins. The default stream is that of the current device.
inline Queue wrap(cudaStream_t stream) {
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  if (stream == nullptr) stream = cudaStreamPerThread;
#endif
  return detail::wrap_native_stream(DeviceKind::cuda, stream);
}

}  // namespace cuda
}  // namespace verla
