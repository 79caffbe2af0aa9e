// cuSOLVER's routes: gesvdjBatched, and gesvdj, Xgesvdp or Xgesvd alone or in a loop. Those wait for the host, so more
// streams would not help them.
#include <tuple>

#include "peers/cuda_routes.hpp"
#include "peers/svd_peers.hpp"
#include "runtime/arguments.hpp"

namespace verla::bench {
namespace {

/// The size query and the routine for one matrix, the same for a batch, and a value of their element type.
template <class T>
auto gesvdj_routines() {
  if constexpr (data_type<T> == CUDA_R_32F) {
    return std::tuple(&cusolverDnSgesvdj_bufferSize, &cusolverDnSgesvdj, &cusolverDnSgesvdjBatched_bufferSize,
                      &cusolverDnSgesvdjBatched, float{});
  } else if constexpr (data_type<T> == CUDA_R_64F) {
    return std::tuple(&cusolverDnDgesvdj_bufferSize, &cusolverDnDgesvdj, &cusolverDnDgesvdjBatched_bufferSize,
                      &cusolverDnDgesvdjBatched, double{});
  } else if constexpr (data_type<T> == CUDA_C_32F) {
    return std::tuple(&cusolverDnCgesvdj_bufferSize, &cusolverDnCgesvdj, &cusolverDnCgesvdjBatched_bufferSize,
                      &cusolverDnCgesvdjBatched, cuComplex{});
  } else {
    return std::tuple(&cusolverDnZgesvdj_bufferSize, &cusolverDnZgesvdj, &cusolverDnZgesvdjBatched_bufferSize,
                      &cusolverDnZgesvdjBatched, cuDoubleComplex{});
  }
}

template <class T>
class SvdRoutes {
 public:
  using Run = std::function<void(int* infos)>;

  SvdRoutes(const CudaRig& rig, const SvdJob<T>& job)
      : solver_(rig.lanes.front().solver.get()),
        job_(job),
        mode_(job.with_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR),
        params_(own(cusolverDnCreateParams, cusolverDnDestroyParams)),
        sweeps_(own(cusolverDnCreateGesvdjInfo, cusolverDnDestroyGesvdjInfo)) {}

  /// With its default tolerance, which is the machine's precision, and sorted values.
  [[nodiscard]] Run jacobi(bool batched) const {
    const int count = blas_int(job_.a.count);
    int length = 0;
    if (batched) {
      call_jacobi<2>(0, &length, sweeps_.get(), count);
    } else {
      call_jacobi<0>(0, &length, sweeps_.get());
    }
    Workspace work;
    work.device_bytes = length * sizeof(T);
    work.allocate();
    return [=, *this](int* infos) {
      auto* const memory = static_cast<Element*>(work.device.get());
      if (batched) return call_jacobi<3>(0, memory, length, infos, sweeps_.get(), count);
      for (Index b = 0; b < count; ++b) call_jacobi<1>(b, memory, length, infos + b, sweeps_.get());
    };
  }

  [[nodiscard]] Run polar() const {
    Workspace work;
    call(cusolverDnXgesvdp_bufferSize, mode_, 1, 0, &work.device_bytes, &work.host_bytes);
    work.allocate();
    return [work, *this](int* infos) {
      double perturbation = 0;
      for (Index b = 0; b < job_.a.count; ++b) {
        call(cusolverDnXgesvdp, mode_, 1, b, work.device.get(), work.device_bytes, work.host->data(), work.host_bytes,
             infos + b, &perturbation);
      }
    };
  }

  [[nodiscard]] Run bidiagonal() const {
    const signed char wanted = job_.with_vectors ? 'S' : 'N';
    Workspace work;
    call(cusolverDnXgesvd_bufferSize, wanted, wanted, 0, &work.device_bytes, &work.host_bytes);
    work.allocate();
    return [work, wanted, *this](int* infos) {
      call(cusolverDnXgesvd, wanted, wanted, 0, work.device.get(), work.device_bytes, work.host->data(),
           work.host_bytes, infos);
    };
  }

 private:
  using Element = std::tuple_element_t<4, decltype(gesvdj_routines<T>())>;

  template <int Which, class... Rest>
  void call_jacobi(Index b, Rest... rest) const {
    const auto entries = [&](const MatrixView<T>& x) { return reinterpret_cast<Element*>(x.member(b).data); };
    const int m = blas_int(job_.a.rows);
    const int n = blas_int(job_.a.cols);
    const auto with = [&](auto... reduced) {
      check(std::get<Which>(gesvdj_routines<T>())(solver_, mode_, reduced..., m, n, entries(job_.a), m,
                                                  job_.s.member(b).data, entries(job_.u), m, entries(job_.v), n,
                                                  rest...));
    };
    if constexpr (Which < 2) {
      with(1);
    } else {
      with();
    }
  }

  /// Calls a routine of the 64-bit interface on matrix b.
  template <class Routine, class First, class Second, class... Rest>
  void call(Routine routine, First first, Second second, Index b, Rest... rest) const {
    const auto [m, n] = std::pair(job_.a.rows, job_.a.cols);
    check(routine(solver_, params_.get(), first, second, m, n, data_type<T>, job_.a.member(b).data, m,
                  data_type<Real<T>>, job_.s.member(b).data, data_type<T>, job_.u.member(b).data, m, data_type<T>,
                  job_.v.member(b).data, n, data_type<T>, rest...));
  }

  cusolverDnHandle_t solver_;
  SvdJob<T> job_;
  cusolverEigMode_t mode_;
  Owned<cusolverDnParams_t> params_;
  Owned<gesvdjInfo_t> sweeps_;
};

}  // namespace

/// The limits leave out routes that would only be slow.
template <class T>
std::vector<Contender> cusolver_svd_peers(const CudaRig& rig, const SvdJob<T>& job) {
  const SvdRoutes<T> routes(rig, job);
  const std::string loop = job.a.count > 1 ? " loop" : "";
  std::vector<Contender> peers;
  const auto add = [&](const std::string& name, auto route) {
    peers.push_back(enter(name, rig.queue(), job.a.count, route));
  };
  if (job.a.rows == job.a.cols && job.a.rows <= 32) {
    add("gesvdjBatched", [&] { return routes.jacobi(true); });
    if (job.a.count > 1) return peers;
  }
  add("Xgesvdp" + loop, [&] { return routes.polar(); });
  if (job.a.cols <= 1024) add("gesvdj" + loop, [&] { return routes.jacobi(false); });
  if (job.a.count == 1 && (job.a.cols <= 1024 || !job.with_vectors)) add("Xgesvd", [&] { return routes.bidiagonal(); });
  return peers;
}

#define VERLA_INSTANTIATE(T) VERLA_FOR(cusolver_svd_peers, T)
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::bench
