// cuSOLVER's sygvd; and each of its eigensolvers, between potrf and trsm or before a product.
#include <tuple>

#include "peers/cusolver_cholesky.hpp"
#include "peers/spectral_peers.hpp"
#include "runtime/arguments.hpp"

namespace verla::bench {
namespace {

/// The one of four, in the order of LAPACK's letters, that is for T.
template <class T, class... Choices>
auto for_type(Choices... choices) {
  return std::get<(is_complex<T> ? 2 : 0) + (sizeof(Real<T>) == 4 ? 0 : 1)>(std::tuple(choices...));
}

template <class T>
using CudaScalar = decltype(for_type<T>(float{}, double{}, cuComplex{}, cuDoubleComplex{}));

template <class T>
CudaScalar<T>* as_cuda(T* x) {
  return reinterpret_cast<CudaScalar<T>*>(x);
}

/// On each pair, dealt out to the first `streams` lanes.
template <class T>
std::function<void(int*)> sygvd_route(const CudaRig& rig, const PencilJob<T>& job, Index streams) {
  const auto call = [&rig, job, n = blas_int(job.b.rows)](auto routine, Index lane, Index b, auto... rest) {
    check(routine(rig.lanes[lane].solver.get(), CUSOLVER_EIG_TYPE_1, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER,
                  n, as_cuda(job.eigen.a.member(b).data), n, as_cuda(job.b.member(b).data), n,
                  job.eigen.w.member(b).data, rest...));
  };
  int length = 0;
  call(for_type<T>(cusolverDnSsygvd_bufferSize, cusolverDnDsygvd_bufferSize, cusolverDnChegvd_bufferSize,
                   cusolverDnZhegvd_bufferSize),
       0, 0, &length);
  std::vector<Workspace> work(streams);
  for (Workspace& space : work) {
    space.device_bytes = length * sizeof(T);
    space.allocate();
  }
  return [=, &rig](int* infos) {
    deal(rig.lanes, streams, job.b.count, [&](Index lane, Index b) {
      call(for_type<T>(cusolverDnSsygvd, cusolverDnDsygvd, cusolverDnChegvd, cusolverDnZhegvd), lane, b,
           static_cast<CudaScalar<T>*>(work[lane].device.get()), length, infos + b);
    });
  };
}

/// Divides the matrices of A by the factors in B, or by their adjoints.
template <class T>
Contender division(const CudaRig& rig, const PencilJob<T>& job, cublasSideMode_t side, cublasOperation_t form) {
  const auto table_of = [&](MatrixView<T> x) {
    std::vector<void*> host(x.count);
    for (Index b = 0; b < x.count; ++b) host[b] = x.member(b).data;
    return std::make_shared<Vector<void*>>(rig.queue(), contiguous(host.data(), x.count));
  };
  const auto run = [=, blas = open_cublas(rig), factors = table_of(job.b), sides = table_of(job.eigen.a)] {
    const CudaScalar<T> one = for_type<T>(1.0F, 1.0, cuComplex{1, 0}, cuDoubleComplex{1, 0});
    const int n = blas_int(job.b.rows);
    const auto call = [&](auto routine, auto... operands) {
      check(routine(blas.get(), side, CUBLAS_FILL_MODE_LOWER, form, CUBLAS_DIAG_NON_UNIT, n, n, &one, operands...));
    };
    if (job.b.count == 1) {
      return call(for_type<T>(cublasStrsm, cublasDtrsm, cublasCtrsm, cublasZtrsm), as_cuda(job.b.data), n,
                  as_cuda(job.eigen.a.data), n);
    }
    call(for_type<T>(cublasStrsmBatched, cublasDtrsmBatched, cublasCtrsmBatched, cublasZtrsmBatched),
         reinterpret_cast<CudaScalar<T>**>(factors->data), n, reinterpret_cast<CudaScalar<T>**>(sides->data), n,
         blas_int(job.b.count));
  };
  return {"trsm", run, {}};
}

}  // namespace

template <class T>
std::vector<Contender> cusolver_pencil_peers(Rig& rig, const PencilJob<T>& job) {
  constexpr Index longest_sygvd_loop = 16;
  const auto& gpu = dynamic_cast<const CudaRig&>(rig);
  const Index count = job.b.count;
  const Contender factor = cusolver_potrf_peers(gpu, job.b).back();
  const Contender on_left = division(gpu, job, CUBLAS_SIDE_LEFT, CUBLAS_OP_N);
  const Contender on_right = division(gpu, job, CUBLAS_SIDE_RIGHT, CUBLAS_OP_C);
  const Contender back = division(gpu, job, CUBLAS_SIDE_LEFT, CUBLAS_OP_C);
  std::vector<Contender> peers = cusolver_peers(rig, job.eigen);
  for (Contender& peer : peers)
    peer = in_turn(factor.name + ", trsm and " + peer.name, {factor, on_left, on_right, peer, back});
  if (count > longest_sygvd_loop) return peers;
  const Index streams = count == 1 ? 1 : std::ssize(gpu.lanes);
  const std::string name = is_complex<T> ? "hegvd" : "sygvd";
  peers.push_back(enter(count == 1 ? name : name + " loop on " + std::to_string(streams) + " streams", rig.queue(),
                        count, [&] { return sygvd_route(gpu, job, streams); }));
  return peers;
}

template <class T>
std::vector<Contender> cusolver_function_peers(Rig& rig, const FunctionJob<T>& job) {
  const auto multiply = [job, blas = open_cublas(dynamic_cast<const CudaRig&>(rig))] {
    alignas(sizeof(T)) const T one = 1;
    alignas(sizeof(T)) const T zero = 0;
    const MatrixView<T>& v = job.eigen.a;
    const int n = blas_int(v.rows);
    check(cublasGemmStridedBatchedEx(
        blas.get(), CUBLAS_OP_N, CUBLAS_OP_C, n, n, n, &one, v.data, data_type<T>, n, v.batch_stride, v.data,
        data_type<T>, n, v.batch_stride, &zero, job.x.data, data_type<T>, n, job.x.batch_stride, blas_int(v.count),
        sizeof(Real<T>) == 4 ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT));
  };
  std::vector<Contender> peers = cusolver_peers(rig, job.eigen);
  for (Contender& peer : peers) peer = in_turn(peer.name + " and gemm", {peer, {"gemm", multiply, {}}});
  return peers;
}

#define VERLA_INSTANTIATE(T)          \
  VERLA_FOR(cusolver_pencil_peers, T) \
  VERLA_FOR(cusolver_function_peers, T)
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::bench
