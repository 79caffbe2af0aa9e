#include <cublas_v2.h>

#include <bit>
#include <tuple>

#include "peers/cpu_rig.hpp"
#include "peers/cuda_rig.hpp"
#include "peers/rotation_peers.hpp"

namespace verla::bench {
namespace {

void demand(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw DeviceError(std::string("cuBLAS: ") + cublasGetStatusString(status));
}

template <class T>
auto rot_routine() {
  return std::get<(is_complex<T> ? 2 : 0) + (sizeof(Real<T>) == 8 ? 1 : 0)>(
      std::make_tuple(cublasSrot, cublasDrot, cublasCrot, cublasZrot));
}

/// V is cuBLAS's name for T.
template <class V, class T>
void call(cublasStatus_t (*routine)(cublasHandle_t, int, V*, int, V*, int, const Real<T>*, const V*),
          cublasHandle_t handle, const RotationJob<T>& job) {
  const auto s = std::bit_cast<V>(job.s);
  demand(routine(handle, blas_int(job.x.size), reinterpret_cast<V*>(job.x.data), 1, reinterpret_cast<V*>(job.y.data), 1,
                 &job.c, &s));
}

}  // namespace

template <class T>
std::function<void()> cublas_rotation(Rig& rig, const RotationJob<T>& job) {
  cublasHandle_t created{};
  demand(cublasCreate(&created));
  const Owned<cublasHandle_t> handle(created, cublasDestroy);
  demand(cublasSetStream(created, static_cast<CudaRig&>(rig).lanes.front().stream.get()));
  return [handle, job] { call(rot_routine<T>(), handle.get(), job); };
}

template std::function<void()> cublas_rotation(Rig&, const RotationJob<float>&);
template std::function<void()> cublas_rotation(Rig&, const RotationJob<double>&);
template std::function<void()> cublas_rotation(Rig&, const RotationJob<std::complex<float>>&);
template std::function<void()> cublas_rotation(Rig&, const RotationJob<std::complex<double>>&);

}  // namespace verla::bench
