// cuBLAS's gelsBatched, and cuSOLVER's Xgeqrf and ormqr with cuBLAS's trsv. PyTorch takes these routes too.
#include <tuple>

#include "peers/cpu_rig.hpp"
#include "peers/cuda_routes.hpp"
#include "peers/lstsq_peers.hpp"
#include "runtime/arguments.hpp"

namespace verla::bench {
namespace {

/// gelsBatched, ormqr's size query, ormqr, trsv, and a value of their element type.
template <class T>
auto fit_routines() {
  if constexpr (data_type<T> == CUDA_R_32F) {
    return std::tuple(&cublasSgelsBatched, &cusolverDnSormqr_bufferSize, &cusolverDnSormqr, &cublasStrsv, float{});
  } else if constexpr (data_type<T> == CUDA_R_64F) {
    return std::tuple(&cublasDgelsBatched, &cusolverDnDormqr_bufferSize, &cusolverDnDormqr, &cublasDtrsv, double{});
  } else if constexpr (data_type<T> == CUDA_C_32F) {
    return std::tuple(&cublasCgelsBatched, &cusolverDnCunmqr_bufferSize, &cusolverDnCunmqr, &cublasCtrsv, cuComplex{});
  } else {
    return std::tuple(&cublasZgelsBatched, &cusolverDnZunmqr_bufferSize, &cusolverDnZunmqr, &cublasZtrsv,
                      cuDoubleComplex{});
  }
}

template <class T>
class FitRoutes {
 public:
  using Run = std::function<void(int* infos)>;

  FitRoutes(const CudaRig& rig, const FitJob<T>& job)
      : rig_(&rig), job_(job), m_(blas_int(job.a.rows)), n_(blas_int(job.a.cols)), blas_(open_cublas(rig)) {}

  [[nodiscard]] Run batched() const {
    const Index count = job_.a.count;
    std::vector<Element*> host(2 * count);
    for (Index b = 0; b < count; ++b) {
      host[b] = member(job_.a, b);
      host[count + b] = member(job_.b, b);
    }
    const std::size_t bytes = host.size() * sizeof(Element*);
    const auto table = own<void*, cudaError_t, std::size_t>(cudaMalloc, cudaFree, bytes);
    check(cudaMemcpy(table.get(), static_cast<const void*>(host.data()), bytes, cudaMemcpyHostToDevice));
    check(cudaDeviceSynchronize());  // the lanes do not wait for the default stream
    return [table, count, *this](int* infos) {
      auto* const* pointers = static_cast<Element**>(table.get());
      int info = 0;
      check(std::get<0>(fit_routines<T>())(blas_.get(), CUBLAS_OP_N, m_, n_, 1, pointers, m_, pointers + count, m_,
                                           &info, infos, blas_int(count)));
      expect_success({info});
    };
  }

  [[nodiscard]] Run loop() const {
    constexpr cublasOperation_t adjoint = is_complex<T> ? CUBLAS_OP_C : CUBLAS_OP_T;
    const auto params = own(cusolverDnCreateParams, cusolverDnDestroyParams);
    const auto factors = own<void*, cudaError_t, std::size_t>(cudaMalloc, cudaFree, n_ * sizeof(T));
    auto* const tau = static_cast<Element*>(factors.get());
    cusolverDnHandle_t solver = rig_->lanes[0].solver.get();
    Workspace work;
    int length = 0;
    check(cusolverDnXgeqrf_bufferSize(solver, params.get(), m_, n_, data_type<T>, job_.a.data, m_, data_type<T>, tau,
                                      data_type<T>, &work.device_bytes, &work.host_bytes));
    check(std::get<1>(fit_routines<T>())(solver, CUBLAS_SIDE_LEFT, adjoint, m_, 1, n_, member(job_.a, 0), m_, tau,
                                         member(job_.b, 0), m_, &length));
    work.device_bytes = std::max(work.device_bytes, length * sizeof(T));
    work.allocate();
    return [params, factors, tau, solver, work, length, *this](int* infos) {
      for (Index b = 0; b < job_.a.count; ++b) {
        Element* const a = member(job_.a, b);
        Element* const side = member(job_.b, b);
        check(cusolverDnXgeqrf(solver, params.get(), m_, n_, data_type<T>, a, m_, data_type<T>, tau, data_type<T>,
                               work.device.get(), work.device_bytes, work.host->data(), work.host_bytes, infos + b));
        check(std::get<2>(fit_routines<T>())(solver, CUBLAS_SIDE_LEFT, adjoint, m_, 1, n_, a, m_, tau, side, m_,
                                             static_cast<Element*>(work.device.get()), length, infos + b));
        check(std::get<3>(fit_routines<T>())(blas_.get(), CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, n_,
                                             a, m_, side, 1));
      }
    };
  }

 private:
  using Element = std::tuple_element_t<4, decltype(fit_routines<T>())>;

  static Element* member(const MatrixView<T>& a, Index b) { return reinterpret_cast<Element*>(a.member(b).data); }

  const CudaRig* rig_;
  FitJob<T> job_;
  int m_;
  int n_;
  Owned<cublasHandle_t> blas_;
};

}  // namespace

template <class T>
std::vector<Contender> cusolver_peers(Rig& rig, const FitJob<T>& job) {
  // gelsBatched gives a matrix one block of threads, and a loop takes a tenth of a millisecond for each.
  constexpr Index most_batched_entries = Index{512} * 512;
  constexpr Index longest_loop = 1024;
  if (!job.full_rank || job.a.rows < job.a.cols) return {};
  const FitRoutes<T> routes(dynamic_cast<const CudaRig&>(rig), job);
  const Index count = job.a.count;
  std::vector<Contender> peers;
  if (job.a.rows * job.a.cols <= most_batched_entries || count > longest_loop)
    peers.push_back(enter("gelsBatched", rig.queue(), count, [&] { return routes.batched(); }));
  if (count <= longest_loop)
    peers.push_back(enter("Xgeqrf, ormqr and trsv", rig.queue(), count, [&] { return routes.loop(); }));
  return peers;
}

#define VERLA_INSTANTIATE(T) template std::vector<Contender> cusolver_peers(Rig&, const FitJob<T>&);
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::bench
