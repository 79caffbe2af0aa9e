// The Hermitian eigensolver. Verla and its peers all read the lower triangle and for the whole spectrum
// work in place.
#include "inputs.hpp"
#include "peers/eigen_peers.hpp"
#include "suites/suite.hpp"

namespace verla::bench {
namespace {

std::vector<std::string> eigen_cases(DeviceKind kind) {
  const std::vector<std::string> on_cpu{"float64:200000x3", "float64:50000x8", "float64:2000x32",
                                        "float64:64x128",   "float64:500",     "float64:2000"};
  const std::vector<std::string> on_gpu{
      "float32:1000000x3",  "float32:100000x8", "float32:16384x16", "float32:4096x32",
      "float32:1024x64",    "float32:512x128",  "float32:128x256",  "float32:64x512",
      "float32:16x1024",    "float64:4096x32",  "float64:512x128",  "complex64:4096x32",
      "complex128:512x128", "float64:256",      "float64:1024",     "float64:4096"};
  std::vector<std::string> cases;
  for (const std::string& problem : kind == DeviceKind::cpu ? on_cpu : on_gpu) {
    for (const char* input : {":gaussian", ":low-rank", ":clustered", ":graded"})
      cases.push_back("eigh:" + problem + input);
  }
  if (kind == DeviceKind::cpu) {
    cases.insert(cases.end(), {"eigh:float32:2000:gaussian", "eigh:complex64:1000:gaussian",
                               "eigh:complex128:1000:gaussian", "eigvalsh:float64:2000:gaussian"});
  } else {
    for (const char* large : {"eigh:float64:8192", "eigh:float64:16384", "eigvalsh:float64:16384",
                              "eigh-tenth:float64:16384", "eigh:float32:16384", "eigh:complex128:8192"})
      cases.push_back(large + std::string(":gaussian"));
  }
  return cases;
}

template <class T>
std::vector<Contender> eigen_peers(Rig& rig, const EigenJob<T>& job) {
#ifdef VERLA_BENCH_CUDA
  if (rig.queue().device().kind == DeviceKind::cuda) return cusolver_peers(rig, job);
#endif
  return lapack_peers(rig, job);
}

template <class T>
Result race_eigen(Rig& rig, const Case& wanted, const RaceOptions& race_options) {
  const Queue& queue = rig.queue();
  const Index n = wanted.shape.back();
  const Index count = wanted.shape.size() == 2 ? wanted.shape.front() : 1;
  const bool with_vectors = wanted.routine != "eigvalsh";
  const bool subset = wanted.routine == "eigh-tenth";
  const Index lowest = subset ? (n + 9) / 10 : n;
  const Index scratch_bytes = subset         ? heevd_subset_scratch_size<T>(queue, n, lowest, count)
                              : with_vectors ? heevd_scratch_size<T>(queue, n, count)
                                             : heevd_values_scratch_size<T>(queue, n, count);
  const Buffer scratch(queue, scratch_bytes);
  const Matrix<T> input = hermitian_matrices<T>(queue, wanted, n, count);
  const Matrix<T> a(queue, n, n, count);
  const Matrix<T> v(queue, n, subset ? lowest : 0, count);
  const Vector<Real<T>> w(queue, n, count);
  const Vector<Report> reports(queue, count);

  const auto solver = [&](const char* name, bool check) {
    const HeevdOptions options{.scratch = scratch, .reports = reports, .triangle = Triangle::lower, .check = check};
    return Contender{name,
                     [&, options] {
                       subset         ? heevd_subset<T>(queue, a, 0, w.slice(0, lowest), v, options)
                       : with_vectors ? heevd<T>(queue, a, w, a, options)
                                      : heevd_values<T>(queue, a, w, options);
                     },
                     [&, check] { expect_status(reports, check ? Status::ok : Status::unchecked); }};
  };
  const Race race{[&] { queue.copy<T>(input, a).wait(); }, solver("Verla", true), solver("Verla unchecked", false),
                  eigen_peers<T>(rig, {a, w, with_vectors, lowest})};
  Result result = run_race(rig, race, race_options);
  result.scratch_bytes = scratch_bytes;
  result.input_bytes = n * n * count * Index{sizeof(T)};
  return result;
}

Result run_eigen(Rig& rig, const Case& wanted, const RaceOptions& options) {
  if (wanted.shape.empty() || wanted.shape.size() > 2) wanted.reject("the shape N or COUNTxN");
  return wanted.with_type([&]<class T>() { return race_eigen<T>(rig, wanted, options); });
}

}  // namespace

Suite eigen_suite() {
  return {{"eigh", "eigvalsh", "eigh-tenth"},
          "eigh|eigvalsh|eigh-tenth:DTYPE:[COUNTx]N[:gaussian|low-rank|clustered|graded]",
          eigen_cases,
          run_eigen};
}

}  // namespace verla::bench
