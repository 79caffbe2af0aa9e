// cuSOLVER's Xgeev, which CUDA has from 12.6 on. It waits for the host, so more streams would not help it.
#include "peers/cuda_routes.hpp"
#include "peers/general_peers.hpp"
#include "runtime/arguments.hpp"

namespace verla::bench {

template <class T>
std::vector<Contender> cusolver_geev_peers([[maybe_unused]] const CudaRig& rig,
                                           [[maybe_unused]] const GeevJob<T>& job) {
#if CUSOLVER_VERSION >= 11701
  // At half a millisecond or more for each, a long loop takes minutes, and is far behind the processor's.
  constexpr Index longest_loop = 64;
  if (job.a.count > longest_loop) return {};
  const auto set_up = [&] {
    const auto call = [job, solver = rig.lanes.front().solver.get(),
                       params = own(cusolverDnCreateParams, cusolverDnDestroyParams)](auto routine, Index b,
                                                                                      auto... rest) {
      const Index n = job.a.rows;
      check(routine(solver, params.get(), CUSOLVER_EIG_MODE_NOVECTOR, CUSOLVER_EIG_MODE_VECTOR, n, data_type<T>,
                    job.a.member(b).data, n, data_type<std::complex<Real<T>>>, job.values.member(b).data, data_type<T>,
                    nullptr, n, data_type<T>, job.vectors.member(b).data, n, data_type<T>, rest...));
    };
    Workspace work;
    call(cusolverDnXgeev_bufferSize, 0, &work.device_bytes, &work.host_bytes);
    work.allocate();
    return [call, work, count = job.a.count](int* infos) {
      for (Index b = 0; b < count; ++b)
        call(cusolverDnXgeev, b, work.device.get(), work.device_bytes, work.host->data(), work.host_bytes, infos + b);
    };
  };
  return {enter(job.a.count > 1 ? "Xgeev loop" : "Xgeev", rig.queue(), job.a.count, set_up)};
#else
  return {};
#endif
}

#define VERLA_INSTANTIATE(T) VERLA_FOR(cusolver_geev_peers, T)
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::bench
