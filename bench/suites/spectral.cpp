// The generalized eigenproblem, with a B for each A, and the inverse square root. All read the lower triangles. The
// peers work in place, and Verla does not.
#include "inputs.hpp"
#include "peers/spectral_peers.hpp"
#include "suites/suite.hpp"

namespace verla::bench {
namespace {

std::vector<std::string> spectral_cases(DeviceKind kind) {
  if (kind == DeviceKind::cpu) {
    return {"hegvd:float64:50000x8", "hegvd:float64:2000x32", "hegvd:float64:64x128", "hegvd:float64:2000",
            "powmh:float32:50000x8", "powmh:float32:2000x32", "powmh:float32:1000"};
  }
  return {"hegvd:float64:100000x8", "hegvd:float64:4096x32", "hegvd:float64:512x128",
          "hegvd:float64:1024",     "hegvd:float64:4096",    "hegvd:float64:16384",
          "powmh:float32:4096x32",  "powmh:float32:64x512",  "powmh:float32:16x1024"};
}

template <class T>
std::vector<Contender> spectral_peers(Rig& rig, bool generalized, const EigenJob<T>& eigen, MatrixView<T> b,
                                      MatrixView<T> x) {
#ifdef VERLA_BENCH_CUDA
  if (rig.queue().device().kind == DeviceKind::cuda)
    return generalized ? cusolver_pencil_peers<T>(rig, {eigen, b}) : cusolver_function_peers<T>(rig, {eigen, x});
#endif
  return generalized ? lapack_pencil_peers<T>(rig, {eigen, b}) : lapack_function_peers<T>(rig, {eigen, x});
}

/// G·Gᴴ/n + I for a Gaussian G.
template <class T>
Matrix<T> metrics(const Queue& queue, Index n, Index count) {
  constexpr std::uint64_t seed = 0xB;
  Matrix<T> b = identity_matrices<T>(queue, n, count);
  const Matrix<T> g = gaussian_matrices<T>(queue, n, n, count, seed);
  gemm<T>(queue, 1 / static_cast<Real<T>>(n), g, g, 1, b, {.b = Form::adjoint}).wait();
  return b;
}

template <class T>
Result race_spectral(Rig& rig, const Case& wanted, const RaceOptions& race_options) {
  const Queue& queue = rig.queue();
  const Index count = wanted.shape.size() == 2 ? wanted.shape.front() : 1;
  const Index n = wanted.shape.back();
  const bool generalized = wanted.routine == "hegvd";
  const Buffer scratch(queue,
                       generalized ? hegvd_scratch_size<T>(queue, n, count) : hefun_scratch_size<T>(queue, n, count));
  const Matrix<T> given_a =
      generalized ? hermitian_matrices<T>(queue, wanted, n, count) : definite_matrices<T>(queue, wanted, n, count);
  const Matrix<T> given_b = generalized ? metrics<T>(queue, n, count) : Matrix<T>(queue, n, n, 0);
  const Matrix<T> a(queue, n, n, count);
  const Matrix<T> b(queue, n, n, given_b.count);
  const Matrix<T> x(queue, n, n, count);
  const Vector<Real<T>> w(queue, n, count);
  const Vector<Index> ranks(queue, count);
  const Vector<Report> reports(queue, count);

  const auto solver = [&](const char* name, bool check) {
    const auto run = [&, check] {
      constexpr Triangle lower = Triangle::lower;
      generalized
          ? hegvd<T>(queue, a, b, w, x, {.scratch = scratch, .reports = reports, .triangle = lower, .check = check})
          : hefun<T>(queue, a, {.exponent = -0.5}, x, ranks,
                     {.scratch = scratch, .reports = reports, .triangle = lower, .check = check});
    };
    return Contender{name, run, [&, check] { expect_status(reports, check ? Status::ok : Status::unchecked); }};
  };
  const auto restore = [&] {
    queue.copy<T>(given_a, a).wait();
    queue.copy<T>(given_b, b).wait();
  };
  Race race{restore, solver("Verla", true), solver("Verla unchecked", false), {}};
  if (!race_options.no_peers) race.peers = spectral_peers<T>(rig, generalized, {a, w, true, n}, b, x);
  Result result = run_race(rig, race, race_options);
  result.scratch_bytes = scratch.size;
  result.input_bytes = n * n * (count + b.count) * Index{sizeof(T)};
  return result;
}

Result run_spectral(Rig& rig, const Case& wanted, const RaceOptions& options) {
  if (wanted.shape.empty() || wanted.shape.size() > 2) wanted.reject("the shape N or COUNTxN");
  return wanted.with_type([&]<class T>() { return race_spectral<T>(rig, wanted, options); });
}

}  // namespace

Suite spectral_suite() {
  return {{"hegvd", "powmh"},
          "hegvd|powmh:DTYPE:[COUNTx]N[:gaussian|low-rank|clustered|graded]",
          spectral_cases,
          run_spectral};
}

}  // namespace verla::bench
