// The QR factorization: the packed form in place, with or without pivoting, or the reduced Q and R.
#include "verla/qr.hpp"

#include <algorithm>

#include "inputs.hpp"
#include "peers/qr_peers.hpp"
#include "suites/suite.hpp"

namespace verla::bench {
namespace {

std::vector<std::string> qr_cases(DeviceKind kind) {
  const std::vector<std::string> on_cpu{"qr:float64:50000x8x8", "qr:float64:2000x32x32", "qr:float64:2000x2000",
                                        "qr:float64:200000x64"};
  const std::vector<std::string> on_gpu{
      "geqrf:float32:100000x8x8",  "geqrf:float32:4096x32x32",   "geqrf:float32:512x128x128",
      "geqrf:float32:64x512x512",  "geqrf:float32:16x1024x1024", "geqrf:float64:4096x4096",
      "geqrf:float64:16384x16384", "qr:float32:1024x64x64",      "qr:float64:1048576x64"};
  std::vector<std::string> cases;
  for (const std::string& problem : kind == DeviceKind::cpu ? on_cpu : on_gpu) {
    for (const char* input : {":gaussian", ":low-rank"}) cases.push_back(problem + input);
  }
  return cases;
}

template <class T>
std::vector<Contender> qr_peers(Rig& rig, const QrJob<T>& job) {
#ifdef VERLA_BENCH_CUDA
  if (rig.queue().device().kind == DeviceKind::cuda)
    return job.pivots ? std::vector<Contender>{} : cusolver_peers(rig, job);
#endif
  return lapack_peers(rig, job);
}

template <class T>
Result race_qr(Rig& rig, const Case& wanted, const RaceOptions& race_options) {
  const Queue& queue = rig.queue();
  const Index count = wanted.shape.size() == 3 ? wanted.shape.front() : 1;
  const Index m = wanted.shape[wanted.shape.size() - 2];
  const Index n = wanted.shape.back();
  const Index k = std::min(m, n);
  const bool forms_q = wanted.routine == "qr";
  const bool with_pivots = wanted.routine == "geqp3";
  const Index scratch_bytes = forms_q       ? factor_qr_scratch_size<T>(queue, QrMode::reduced, m, n, count)
                              : with_pivots ? geqp3_scratch_size<T>(queue, m, n, count)
                                            : geqrf_scratch_size<T>(queue, m, n, count);
  const Buffer scratch(queue, scratch_bytes);
  const Matrix<T> input = general_matrices<T>(queue, wanted, m, n, count);
  const Matrix<T> a(queue, m, n, count);
  const Matrix<T> q(queue, m, k, forms_q ? count : 0);
  const Matrix<T> r(queue, k, n, forms_q ? count : 0);
  const Vector<T> tau(queue, k, count);
  const Vector<Index> pivots(queue, n, with_pivots ? count : 0);
  const Vector<Report> reports(queue, count);

  const auto solver = [&](const char* name, bool check) {
    const FactorOptions options{.scratch = scratch, .reports = reports, .check = check};
    return Contender{name,
                     [&, options] {
                       forms_q       ? factor_qr<T>(queue, a, q, r, options)
                       : with_pivots ? geqp3<T>(queue, a, pivots, tau, options)
                                     : geqrf<T>(queue, a, tau, options);
                     },
                     [&, check] { expect_status(reports, check ? Status::ok : Status::unchecked); }};
  };
  Race race{[&] { queue.copy<T>(input, a).wait(); }, solver("Verla", true), solver("Verla unchecked", false), {}};
  if (!race_options.no_peers)
    race.peers = qr_peers<T>(rig, {a, tau, forms_q ? MatrixView<T>(r) : MatrixView<T>{}, with_pivots});
  Result result = run_race(rig, race, race_options);
  result.scratch_bytes = scratch_bytes;
  result.input_bytes = m * n * count * Index{sizeof(T)};
  return result;
}

Result run_qr(Rig& rig, const Case& wanted, const RaceOptions& options) {
  if (wanted.shape.size() != 2 && wanted.shape.size() != 3) wanted.reject("the shape MxN or COUNTxMxN");
  return wanted.with_type([&]<class T>() { return race_qr<T>(rig, wanted, options); });
}

}  // namespace

Suite qr_suite() {
  return {{"geqrf", "geqp3", "qr"}, "geqrf|geqp3|qr:DTYPE:[COUNTx]MxN[:gaussian|low-rank]", qr_cases, run_qr};
}

}  // namespace verla::bench
