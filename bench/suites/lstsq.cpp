// Least squares with one right-hand side.
#include <algorithm>

#include "inputs.hpp"
#include "peers/lstsq_peers.hpp"
#include "suites/suite.hpp"
#include "verla/least_squares.hpp"

namespace verla::bench {
namespace {

std::vector<std::string> lstsq_cases(DeviceKind kind) {
  if (kind == DeviceKind::cpu)
    return {"lstsq:float64:200000x3x3:gaussian", "lstsq:float64:10000x100x10:gaussian",
            "lstsq:float64:8000x1000:gaussian"};
  return {"lstsq:float32:1000000x3x3:gaussian", "lstsq:float64:10000x100x10:gaussian",
          "lstsq:float64:8192x2048:gaussian"};
}

template <class T>
std::vector<Contender> lstsq_peers(Rig& rig, const FitJob<T>& job) {
#ifdef VERLA_BENCH_CUDA
  if (rig.queue().device().kind == DeviceKind::cuda) return cusolver_peers(rig, job);
#endif
  return lapack_peers(rig, job);
}

template <class T>
Result race_lstsq(Rig& rig, const Case& wanted, const RaceOptions& race_options) {
  const Queue& queue = rig.queue();
  const Index count = wanted.shape.size() == 3 ? wanted.shape.front() : 1;
  const Index m = wanted.shape[wanted.shape.size() - 2];
  const Index n = wanted.shape.back();
  const Index scratch_bytes = gelsy_scratch_size<T>(queue, m, n, 1, count);
  const Buffer scratch(queue, scratch_bytes);
  const Matrix<T> input = general_matrices<T>(queue, wanted, m, n, count);
  const Matrix<T> sides = gaussian_matrices<T>(queue, std::max(m, n), 1, count, 2);
  const Matrix<T> a(queue, m, n, count);
  const Matrix<T> b(queue, sides.rows, 1, count);
  const Matrix<T> x(queue, n, 1, count);
  const Vector<Index> ranks(queue, count);
  const Vector<Real<T>> norms(queue, 1, count);
  const Vector<Report> reports(queue, count);

  const auto solver = [&](const char* name, bool check) {
    const GelsyOptions options{.scratch = scratch, .reports = reports, .check = check};
    return Contender{name, [&, options] { gelsy<T>(queue, a, b.block(0, 0, m, 1), x, ranks, norms, options); },
                     [&, check] { expect_status(reports, check ? Status::ok : Status::unchecked); }};
  };
  const auto restore = [&] {
    queue.copy<T>(input, a).wait();
    queue.copy<T>(sides, b).wait();
  };
  Race race{restore, solver("Verla", true), solver("Verla unchecked", false), {}};
  if (!race_options.no_peers) race.peers = lstsq_peers<T>(rig, {a, b, wanted.input != "low-rank"});
  Result result = run_race(rig, race, race_options);
  result.scratch_bytes = scratch_bytes;
  result.input_bytes = m * n * count * Index{sizeof(T)};
  return result;
}

Result run_lstsq(Rig& rig, const Case& wanted, const RaceOptions& options) {
  if (wanted.shape.size() != 2 && wanted.shape.size() != 3) wanted.reject("the shape MxN or COUNTxMxN");
  return wanted.with_type([&]<class T>() { return race_lstsq<T>(rig, wanted, options); });
}

}  // namespace

Suite lstsq_suite() { return {{"lstsq"}, "lstsq:DTYPE:[COUNTx]MxN[:gaussian|low-rank]", lstsq_cases, run_lstsq}; }

}  // namespace verla::bench
