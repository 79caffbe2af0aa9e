// The reduced SVD, and the values alone.
#include "verla/svd.hpp"

#include "inputs.hpp"
#include "peers/svd_peers.hpp"
#include "suites/suite.hpp"
#ifdef VERLA_BENCH_CUDA
#include "peers/cuda_rig.hpp"
#endif

namespace verla::bench {
namespace {

std::vector<std::string> svd_cases(DeviceKind kind) {
  std::vector<std::string> cases;
  const auto add = [&](const std::string& name, bool with_other_inputs) {
    cases.push_back(name + ":gaussian");
    for (const char* input : {":low-rank", ":clustered", ":graded"}) {
      if (with_other_inputs) cases.push_back(name + input);
    }
  };
  if (kind == DeviceKind::cpu) {
    for (const char* shape : {"200000x3x3", "2000x32x32", "64x128x128", "2000x2000", "200000x64"})
      add(std::string("svd:float64:") + shape, false);
    add("svdvals:float64:2000x2000", false);
    return cases;
  }
  for (const char* name : {"float32:1000000x3x3", "float32:100000x8x8", "float32:16384x16x16", "float32:4096x32x32",
                           "float32:1024x64x64", "float32:512x128x128", "float32:64x512x512", "float64:4096x32x32",
                           "complex64:512x128x128", "float64:1024x1024", "float64:4096x4096"})
    add(std::string("svd:") + name, true);
  for (const char* name : {"svd:float64:8192x8192", "svdvals:float64:8192x8192", "svd:float64:1048576x64",
                           "svd:float32:4096x4096", "svd:complex128:256x256", "svd:complex128:2048x2048"})
    add(name, false);
  return cases;
}

template <class T>
std::vector<Contender> svd_peers(Rig& rig, const SvdJob<T>& job) {
#ifdef VERLA_BENCH_CUDA
  if (rig.queue().device().kind == DeviceKind::cuda) return cusolver_svd_peers(dynamic_cast<const CudaRig&>(rig), job);
#endif
  const OpenBlas* library = openblas_of(rig);
  return library == nullptr ? std::vector<Contender>{} : lapack_svd_peers(*library, job);
}

template <class T>
Result race_svd(Rig& rig, const Case& wanted, const RaceOptions& race_options) {
  const Queue& queue = rig.queue();
  const Index count = wanted.shape.size() == 3 ? wanted.shape.front() : 1;
  const Index m = wanted.shape[wanted.shape.size() - 2];
  const Index n = wanted.shape.back();
  const bool with_vectors = wanted.routine == "svd";
  const bool hermitian = m == n && (wanted.input == "clustered" || wanted.input == "graded");
  if (m < n) wanted.reject("at least as many rows as columns");
  const Buffer scratch(
      queue, gesdd_scratch_size<T>(queue, m, n, with_vectors ? SvdVectors::reduced : SvdVectors::none, count));
  const Matrix<T> input =
      hermitian ? hermitian_matrices<T>(queue, wanted, n, count) : general_matrices<T>(queue, wanted, m, n, count);
  const Matrix<T> a(queue, m, n, count);
  const Matrix<T> u(queue, m, n, count);
  const Matrix<T> vh(queue, n, n, count);
  const Vector<Real<T>> s(queue, n, count);
  const Vector<Report> reports(queue, count);

  const auto solver = [&](const char* name, bool check) {
    const GesddOptions options{.scratch = scratch, .reports = reports, .check = check};
    return Contender{
        name,
        [&, options] { with_vectors ? gesdd<T>(queue, a, u, s, vh, options) : gesdd_values(queue, a, s, options); },
        [&, check] { expect_status(reports, check ? Status::ok : Status::unchecked); }};
  };
  Race race{[&] { queue.copy<T>(input, a).wait(); }, solver("Verla", true), solver("Verla unchecked", false), {}};
  // The other inputs are there to be compared with Verla's own time.
  if (!race_options.no_peers && (wanted.input.empty() || wanted.input == "gaussian"))
    race.peers = svd_peers<T>(rig, {a, u, s, vh, with_vectors});
  Result result = run_race(rig, race, race_options);
  result.scratch_bytes = scratch.size;
  result.input_bytes = m * n * count * Index{sizeof(T)};
  return result;
}

Result run_svd(Rig& rig, const Case& wanted, const RaceOptions& options) {
  if (wanted.shape.size() < 2 || wanted.shape.size() > 3) wanted.reject("the shape MxN or COUNTxMxN");
  return wanted.with_type([&]<class T>() { return race_svd<T>(rig, wanted, options); });
}

}  // namespace

Suite svd_suite() {
  return {{"svd", "svdvals"}, "svd|svdvals:DTYPE:[COUNTx]MxN[:gaussian|low-rank|clustered|graded]", svd_cases, run_svd};
}

}  // namespace verla::bench
