// cuSOLVER's routes: batched Jacobi, XsyevBatched, Xsyevd alone or in a loop, and Xsyevdx.
#include <limits>
#include <tuple>

#include "peers/cuda_routes.hpp"
#include "peers/eigen_peers.hpp"
#include "runtime/arguments.hpp"

// XsyevBatched came with CUDA 12.6 Update 2.
#define VERLA_HAS_XSYEV_BATCHED (CUSOLVER_VERSION >= 11701)

namespace verla::bench {
namespace {

constexpr Index largest_jacobi_order = 32;

/// A longer loop of single calls would take most of the benchmark's time, and runs only if nothing batched can.
constexpr Index longest_loop = 16;

/// A single matrix beyond this order is left to Xsyevd.
constexpr Index largest_batched_order = 4096;

constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;

/// The size query, the routine, and a value of their element type.
template <class T>
auto jacobi_routines() {
  if constexpr (data_type<T> == CUDA_R_32F) {
    return std::tuple(&cusolverDnSsyevjBatched_bufferSize, &cusolverDnSsyevjBatched, float{});
  } else if constexpr (data_type<T> == CUDA_R_64F) {
    return std::tuple(&cusolverDnDsyevjBatched_bufferSize, &cusolverDnDsyevjBatched, double{});
  } else if constexpr (data_type<T> == CUDA_C_32F) {
    return std::tuple(&cusolverDnCheevjBatched_bufferSize, &cusolverDnCheevjBatched, cuComplex{});
  } else {
    return std::tuple(&cusolverDnZheevjBatched_bufferSize, &cusolverDnZheevjBatched, cuDoubleComplex{});
  }
}

template <class T>
class Routes {
 public:
  using Run = std::function<void(int* infos)>;

  Routes(const CudaRig& rig, const EigenJob<T>& job)
      : lanes_(&rig.lanes),
        a_(job.a),
        w_(job.w),
        mode_(job.with_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR),
        params_(own(cusolverDnCreateParams, cusolverDnDestroyParams)) {}

  /// With its default tolerance, which is the machine's precision, and sorted eigenvalues.
  [[nodiscard]] Run jacobi() const {
    const auto routines = jacobi_routines<T>();
    using Element = std::tuple_element_t<2, decltype(jacobi_routines<T>())>;
    const auto params = own(cusolverDnCreateSyevjInfo, cusolverDnDestroySyevjInfo);
    auto* a = reinterpret_cast<Element*>(a_.data);
    const auto n = static_cast<int>(a_.rows);
    const auto count = static_cast<int>(a_.count);
    int length = 0;
    check(std::get<0>(routines)(solver(0), mode_, lower, n, a, n, w_.data, &length, params.get(), count));
    Workspace work;
    work.device_bytes = length * sizeof(T);
    work.allocate();
    return [=, *this](int* infos) {
      check(std::get<1>(routines)(solver(0), mode_, lower, n, a, n, w_.data, static_cast<Element*>(work.device.get()),
                                  length, infos, params.get(), count));
    };
  }

#if VERLA_HAS_XSYEV_BATCHED
  [[nodiscard]] Run batched() const {
    const Workspace work = prepare(cusolverDnXsyevBatched_bufferSize, a_.count);
    return [work, *this](int* infos) { solve(cusolverDnXsyevBatched, 0, 0, work, infos, a_.count); };
  }
#endif

  /// Xsyevd on each matrix, dealt out to the first `streams` lanes.
  [[nodiscard]] Run loop(Index streams) const {
    std::vector<Workspace> work(streams);
    for (Workspace& lane_work : work) lane_work = prepare(cusolverDnXsyevd_bufferSize);
    return [work, streams, *this](int* infos) {
      deal(*lanes_, streams, a_.count,
           [&](Index lane, Index b) { solve(cusolverDnXsyevd, lane, b, work[lane], infos + b); });
    };
  }

  /// Xsyevdx on a single matrix.
  [[nodiscard]] Run lowest(Index wanted) const {
    const auto with_range = [wanted, *this](auto routine, auto... rest) {
      Real<T> unused_end = 0;
      std::int64_t found = 0;
      check(routine(solver(0), params_.get(), mode_, CUSOLVER_EIG_RANGE_I, lower, a_.rows, data_type<T>, a_.data,
                    a_.rows, &unused_end, &unused_end, 1, wanted, &found, data_type<Real<T>>, w_.data, data_type<T>,
                    rest...));
    };
    Workspace work;
    with_range(cusolverDnXsyevdx_bufferSize, &work.device_bytes, &work.host_bytes);
    work.allocate();
    return [work, with_range](int* infos) {
      with_range(cusolverDnXsyevdx, work.device.get(), work.device_bytes, work.host->data(), work.host_bytes, infos);
    };
  }

 private:
  [[nodiscard]] cusolverDnHandle_t solver(Index lane) const { return (*lanes_)[lane].solver.get(); }

  /// Calls a routine of the 64-bit interface on the matrices from b on. All of them start with these arguments.
  template <class Routine, class... Rest>
  void call(Routine routine, Index lane, Index b, Rest... rest) const {
    check(routine(solver(lane), params_.get(), mode_, lower, a_.rows, data_type<T>, a_.member(b).data, a_.rows,
                  data_type<Real<T>>, w_.member(b).data, data_type<T>, rest...));
  }

  template <class Query, class... Count>
  Workspace prepare(Query query, Count... count) const {
    Workspace work;
    call(query, 0, 0, &work.device_bytes, &work.host_bytes, count...);
    work.allocate();
    return work;
  }

  template <class Routine, class... Count>
  void solve(Routine routine, Index lane, Index b, const Workspace& work, int* infos, Count... count) const {
    call(routine, lane, b, work.device.get(), work.device_bytes, work.host->data(), work.host_bytes, infos, count...);
  }

  const std::vector<Lane>* lanes_;
  MatrixView<T> a_;
  VectorView<Real<T>> w_;
  cusolverEigMode_t mode_;
  Owned<cusolverDnParams_t> params_;
};

}  // namespace

template <class T>
std::vector<Contender> cusolver_peers(Rig& rig, const EigenJob<T>& job) {
  const auto& gpu = dynamic_cast<const CudaRig&>(rig);
  const Routes<T> routes(gpu, job);
  const Index n = job.a.rows;
  const Index count = job.a.count;
  std::vector<Contender> peers;
  const auto add = [&](const std::string& name, auto set_up) {
    peers.push_back(enter(name, rig.queue(), count, set_up));
  };
  if (job.lowest < n && count == 1) add("Xsyevdx", [&] { return routes.lowest(job.lowest); });
  const bool fits_batched = n * n * count <= std::numeric_limits<int>::max();
  if (fits_batched && n <= largest_jacobi_order) {
    add(is_complex<T> ? "heevjBatched" : "syevjBatched", [&] { return routes.jacobi(); });
  }
#if VERLA_HAS_XSYEV_BATCHED
  if (fits_batched && (count > 1 || n <= largest_batched_order)) add("XsyevBatched", [&] { return routes.batched(); });
#endif
  if (count <= longest_loop || peers.empty()) {
    const Index streams = std::ssize(gpu.lanes);
    add(count == 1 ? "Xsyevd" : "Xsyevd loop", [&] { return routes.loop(1); });
    if (count > 1) add("Xsyevd loop on " + std::to_string(streams) + " streams", [&] { return routes.loop(streams); });
  }
  return peers;
}

#define VERLA_INSTANTIATE(T) template std::vector<Contender> cusolver_peers(Rig&, const EigenJob<T>&);
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::bench
