// cuBLAS's geqrfBatched, and cuSOLVER's Xgeqrf alone or in a loop. Q takes a loop of orgqr: no vendor batches that.
#include <tuple>

#include "peers/cpu_rig.hpp"
#include "peers/cuda_routes.hpp"
#include "peers/qr_peers.hpp"
#include "runtime/arguments.hpp"

namespace verla::bench {
namespace {

/// A call takes tens of microseconds, so a longer loop over matrices as small as this is many times slower than
/// geqrfBatched.
constexpr Index longest_qr_loop = 1024;
constexpr Index largest_small_matrix = Index{64} * 64;

/// geqrfBatched gives each matrix one block of threads, and would take seconds on a few matrices larger than this.
constexpr Index largest_batched_matrix = Index{1024} * 1024;

/// geqrfBatched, orgqr's size query, orgqr, and a value of their element type.
template <class T>
auto typed_routines() {
  if constexpr (data_type<T> == CUDA_R_32F) {
    return std::tuple(&cublasSgeqrfBatched, &cusolverDnSorgqr_bufferSize, &cusolverDnSorgqr, float{});
  } else if constexpr (data_type<T> == CUDA_R_64F) {
    return std::tuple(&cublasDgeqrfBatched, &cusolverDnDorgqr_bufferSize, &cusolverDnDorgqr, double{});
  } else if constexpr (data_type<T> == CUDA_C_32F) {
    return std::tuple(&cublasCgeqrfBatched, &cusolverDnCungqr_bufferSize, &cusolverDnCungqr, cuComplex{});
  } else {
    return std::tuple(&cublasZgeqrfBatched, &cusolverDnZungqr_bufferSize, &cusolverDnZungqr, cuDoubleComplex{});
  }
}

template <class T>
class QrRoutes {
 public:
  using Run = std::function<void(int* infos)>;

  QrRoutes(const CudaRig& rig, const QrJob<T>& job)
      : rig_(&rig),
        job_(job),
        m_(blas_int(job.a.rows)),
        n_(blas_int(job.a.cols)),
        k_(std::min(m_, n_)),
        params_(own(cusolverDnCreateParams, cusolverDnDestroyParams)) {}

  [[nodiscard]] Run batched() const {
    const Index count = job_.a.count;
    std::vector<Element*> host(2 * count);
    for (Index b = 0; b < count; ++b) {
      host[b] = matrix(b);
      host[count + b] = tau(b);
    }
    const std::size_t bytes = host.size() * sizeof(Element*);
    const auto table = own<void*, cudaError_t, std::size_t>(cudaMalloc, cudaFree, bytes);
    check(cudaMemcpy(table.get(), static_cast<const void*>(host.data()), bytes, cudaMemcpyHostToDevice));
    check(cudaDeviceSynchronize());  // the lanes do not wait for the default stream
    return [table, count, blas = open_cublas(*rig_), *this](int* /*infos*/) {
      auto* const* pointers = static_cast<Element**>(table.get());
      int info = 0;
      check(
          std::get<0>(typed_routines<T>())(blas.get(), m_, n_, pointers, m_, pointers + count, &info, blas_int(count)));
      expect_success({info});
    };
  }

  /// Xgeqrf on each matrix, dealt out to the first `streams` lanes.
  [[nodiscard]] Run loop(Index streams) const {
    std::vector<Workspace> work(streams);
    for (Workspace& own_work : work) {
      call(cusolverDnXgeqrf_bufferSize, 0, 0, &own_work.device_bytes, &own_work.host_bytes);
      own_work.allocate();
    }
    return [work, streams, *this](int* infos) {
      deal(rig_->lanes, streams, job_.a.count, [&](Index lane, Index b) {
        const Workspace& space = work[lane];
        call(cusolverDnXgeqrf, lane, b, space.device.get(), space.device_bytes, space.host->data(), space.host_bytes,
             infos + b);
      });
    };
  }

  /// `factor`, and if Q is wanted, a copy of R and a loop of orgqr on the first `streams` lanes.
  [[nodiscard]] Run completed(const Run& factor, Index streams) const {
    if (!job_.forms_q()) return factor;
    int length = 0;
    check(std::get<1>(typed_routines<T>())(solver(0), m_, k_, k_, matrix(0), m_, tau(0), &length));
    std::vector<Workspace> work(streams);
    for (Workspace& own_work : work) {
      own_work.device_bytes = length * sizeof(T);
      own_work.allocate();
    }
    return [=, *this](int* infos) {
      factor(infos);
      rig_->queue().template copy<T>(job_.a.block(0, 0, k_, n_), job_.r);
      deal(rig_->lanes, streams, job_.a.count, [&](Index lane, Index b) {
        auto* space = static_cast<Element*>(work[lane].device.get());
        check(std::get<2>(typed_routines<T>())(solver(lane), m_, k_, k_, matrix(b), m_, tau(b), space, length,
                                               infos + b));
      });
    };
  }

 private:
  using Element = std::tuple_element_t<3, decltype(typed_routines<T>())>;

  [[nodiscard]] Element* matrix(Index b) const { return reinterpret_cast<Element*>(job_.a.member(b).data); }
  [[nodiscard]] Element* tau(Index b) const { return reinterpret_cast<Element*>(job_.tau.member(b).data); }
  [[nodiscard]] cusolverDnHandle_t solver(Index lane) const { return rig_->lanes[lane].solver.get(); }

  /// Xgeqrf and its size query start with these arguments.
  template <class Routine, class... Rest>
  void call(Routine routine, Index lane, Index b, Rest... rest) const {
    check(routine(solver(lane), params_.get(), m_, n_, data_type<T>, matrix(b), m_, data_type<T>, tau(b), data_type<T>,
                  rest...));
  }

  const CudaRig* rig_;
  QrJob<T> job_;
  int m_;
  int n_;
  int k_;
  Owned<cusolverDnParams_t> params_;
};

}  // namespace

template <class T>
std::vector<Contender> cusolver_peers(Rig& rig, const QrJob<T>& job) {
  const auto& gpu = dynamic_cast<const CudaRig&>(rig);
  const QrRoutes<T> routes(gpu, job);
  const Index count = job.a.count;
  const Index entries = job.a.rows * job.a.cols;
  std::vector<Contender> peers;
  const auto add = [&](std::string name, Index streams, auto factor) {
    if (job.forms_q()) name += std::string(" + ") + forming_name<T>;
    if (streams > 1) name += " on " + std::to_string(streams) + " streams";
    peers.push_back(enter(name, rig.queue(), count, [&] { return routes.completed(factor(), streams); }));
  };
  const bool with_batched = count > 1 && (entries <= largest_batched_matrix || count > longest_qr_loop);
  const bool with_loop = count <= longest_qr_loop || entries > largest_small_matrix;
  for (const Index streams : {Index{1}, Index{std::ssize(gpu.lanes)}}) {
    if (streams > 1 && count == 1) break;
    if (with_batched && (streams == 1 || job.forms_q())) add("geqrfBatched", streams, [&] { return routes.batched(); });
    if (with_loop) add(count == 1 ? "Xgeqrf" : "Xgeqrf loop", streams, [&] { return routes.loop(streams); });
  }
  return peers;
}

#define VERLA_INSTANTIATE(T) template std::vector<Contender> cusolver_peers(Rig&, const QrJob<T>&);
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla::bench
