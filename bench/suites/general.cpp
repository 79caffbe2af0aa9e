// The eigenvalues and right eigenvectors of general matrices. On a GPU, LAPACK on the host's cores is a peer too.
#include <omp.h>

#include "inputs.hpp"
#include "peers/general_peers.hpp"
#include "suites/suite.hpp"
#ifdef VERLA_BENCH_CUDA
#include "peers/cuda_rig.hpp"
#endif

namespace verla::bench {
namespace {

std::vector<std::string> geev_cases(DeviceKind kind) {
  if (kind == DeviceKind::cpu) return {"geev:float64:100000x4", "geev:float64:500x32", "geev:float64:1000"};
  return {"geev:float64:1000000x3", "geev:float64:100000x8", "geev:float64:4096x32", "geev:float64:512x128",
          "geev:complex64:1024x64", "geev:float64:1024",     "geev:float64:4096"};
}

/// A copy of the problem for a peer, which destroys it.
template <class T>
struct GeevCopy {
  GeevCopy(const Queue& queue, Index n, Index count)
      : a(queue, n, n, count), values(queue, n, count), vectors(queue, n, n, count) {}

  [[nodiscard]] GeevJob<T> job() const { return {a, values, vectors}; }

  Matrix<T> a;
  Vector<ComplexOf<T>> values;
  Matrix<T> vectors;
};

template <class T>
Result race_geev(Rig& rig, const Case& wanted, const RaceOptions& race_options) {
  const Queue& queue = rig.queue();
  const Index count = wanted.shape.size() == 2 ? wanted.shape.front() : 1;
  const Index n = wanted.shape.back();
  const Buffer scratch(queue, geev_scratch_size<T>(queue, n, count));
  const Matrix<T> input = wanted.input == "clustered" || wanted.input == "graded"
                              ? hermitian_matrices<T>(queue, wanted, n, count)
                              : general_matrices<T>(queue, wanted, n, n, count);
  const Matrix<ComplexOf<T>> vectors(queue, n, n, count);
  const Vector<Report> reports(queue, count);
  const GeevCopy<T> own(queue, n, count);

  const auto solver = [&](const char* name, bool check) {
    const GeevOptions<T> options{.scratch = scratch, .reports = reports, .check = check};
    return Contender{name, [&, options] { geev<T>(queue, own.a, own.values, vectors, options); },
                     [&, check] { expect_status(reports, check ? Status::ok : Status::unchecked); }};
  };
  std::optional<GeevCopy<T>> on_host;
  std::optional<OpenBlas> lapack;
  const auto restore = [&] {
    queue.copy<T>(input, own.a).wait();
    if (on_host) queue.copy<T>(input, on_host->a).wait();
  };
  Race race{restore, solver("Verla", true), solver("Verla unchecked", false), {}};
  if (const OpenBlas* library = openblas_of(rig)) race.peers = lapack_geev_peers(*library, own.job());
#ifdef VERLA_BENCH_CUDA
  if (queue.device().kind == DeviceKind::cuda && !race_options.no_peers) {
    race.peers = cusolver_geev_peers(dynamic_cast<const CudaRig&>(rig), own.job());
    if (!race_options.openblas.empty()) {
      lapack.emplace(race_options.openblas, omp_get_max_threads());
      race.peers.push_back(lapack_geev_peers(*lapack, on_host.emplace(Queue(Device::cpu()), n, count).job()).front());
    }
  }
#endif
  Result result = run_race(rig, race, race_options);
  result.scratch_bytes = scratch.size;
  result.input_bytes = n * n * count * Index{sizeof(T)};
  return result;
}

Result run_geev(Rig& rig, const Case& wanted, const RaceOptions& options) {
  if (wanted.shape.size() > 2) wanted.reject("the shape N or COUNTxN");
  return wanted.with_type([&]<class T>() { return race_geev<T>(rig, wanted, options); });
}

}  // namespace

Suite general_suite() {
  return {{"geev"}, "geev:DTYPE:[COUNTx]N[:gaussian|low-rank|clustered|graded]", geev_cases, run_geev};
}

}  // namespace verla::bench
