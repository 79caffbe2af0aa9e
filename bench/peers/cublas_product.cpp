#include <bit>
#include <tuple>

#include "peers/cpu_rig.hpp"
#include "peers/cuda_routes.hpp"
#include "peers/product_peers.hpp"

namespace verla::bench {
namespace {

template <class T>
auto gemm_routine() {
  return std::get<(is_complex<T> ? 2 : 0) + (sizeof(Real<T>) == 8 ? 1 : 0)>(
      std::make_tuple(cublasSgemm, cublasDgemm, cublasCgemm, cublasZgemm));
}

/// V is cuBLAS's name for T.
template <class V, class T>
void call_gemm(cublasStatus_t (*routine)(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const V*,
                                         const V*, int, const V*, int, const V*, V*, int),
               cublasHandle_t handle, const ProductJob<T>& job) {
  const auto one = std::bit_cast<V>(T{1});
  const auto zero = std::bit_cast<V>(T{0});
  check(routine(handle, job.adjoint_a ? CUBLAS_OP_C : CUBLAS_OP_N, job.adjoint_b ? CUBLAS_OP_C : CUBLAS_OP_N,
                blas_int(job.c.rows), blas_int(job.c.cols), blas_int(job.adjoint_a ? job.a.rows : job.a.cols), &one,
                reinterpret_cast<V*>(job.a.data), blas_int(job.a.rows), reinterpret_cast<V*>(job.b.data),
                blas_int(job.b.rows), &zero, reinterpret_cast<V*>(job.c.data), blas_int(job.c.rows)));
}

}  // namespace

template <class T>
std::function<void()> cublas_product(Rig& rig, const ProductJob<T>& job) {
  return [handle = open_cublas(static_cast<CudaRig&>(rig)), job] { call_gemm(gemm_routine<T>(), handle.get(), job); };
}

template std::function<void()> cublas_product(Rig&, const ProductJob<float>&);
template std::function<void()> cublas_product(Rig&, const ProductJob<double>&);
template std::function<void()> cublas_product(Rig&, const ProductJob<std::complex<float>>&);
template std::function<void()> cublas_product(Rig&, const ProductJob<std::complex<double>>&);

}  // namespace verla::bench
