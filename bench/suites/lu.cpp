// LU in place, a system with one right side, and the inverse. The peers neither scale nor estimate the condition.
// Among so many Gaussian matrices a few are singular to working precision, so Verla is given an rcond of 0, which
// changes none of its work.
#include "verla/lu.hpp"

#include "inputs.hpp"
#include "peers/lapack_loops.hpp"
#include "suites/suite.hpp"
#ifdef VERLA_BENCH_CUDA
#include "peers/cusolver_lu.hpp"
#endif

namespace verla::bench {
namespace {

std::vector<std::string> lu_cases(DeviceKind kind) {
  const bool cpu = kind == DeviceKind::cpu;
  std::vector<std::string> cases;
  for (const std::string routine : {"getrf", "solve", "inv"}) {
    for (const char* shape :
         cpu ? std::vector{":float64:200000x3", ":float64:2000x32", ":float64:200x128", ":float64:3000"}
             : std::vector{":float32:1000000x3", ":float32:4096x32", ":float32:512x128"})
      cases.push_back(routine + shape);
  }
  if (!cpu)
    cases.insert(cases.begin() + 3,
                 {"getrf:float32:64x512", "getrf:float32:16x1024", "getrf:float64:4096", "getrf:float64:16384"});
  return cases;
}

template <class T>
struct LapackLu {
  using Factor = void(const int*, const int*, T*, const int*, int*, int*);
  using Solve = void(const int*, const int*, T*, const int*, int*, T*, const int*, int*);

  Factor* factor;
  Solve* factor_and_solve;
  MatrixView<T> a;
  MatrixView<T> x;
  std::vector<int> pivots = std::vector<int>(a.rows);

  int solve(Index b) {
    const int n = blas_int(a.rows);
    const int sides = blas_int(x.cols);
    int info = 0;
    if (sides == 0) factor(&n, &n, a.member(b).data, &n, pivots.data(), &info);
    if (sides > 0) factor_and_solve(&n, &sides, a.member(b).data, &n, pivots.data(), x.member(b).data, &n, &info);
    return info;
  }
};

template <class T>
std::vector<Contender> lu_peers(Rig& rig, MatrixView<T> a, MatrixView<T> x, [[maybe_unused]] bool inverts) {
#ifdef VERLA_BENCH_CUDA
  if (rig.queue().device().kind == DeviceKind::cuda)
    return VendorLu<T>(dynamic_cast<const CudaRig&>(rig), a, x).peers(inverts);
#endif
  const OpenBlas* library = openblas_of(rig);
  if (library == nullptr) return {};
  const LapackLu<T> solver{library->routine<typename LapackLu<T>::Factor>(type_letter<T> + std::string("getrf")),
                           library->routine<typename LapackLu<T>::Solve>(type_letter<T> + std::string("gesv")), a, x};
  return lapack_loops(x.cols > 0 ? "gesv" : "getrf", *library, solver, a.count);
}

template <class T>
Result race_lu(Rig& rig, const Case& wanted, const RaceOptions& race_options) {
  const Queue& queue = rig.queue();
  const Index count = wanted.shape.size() == 2 ? wanted.shape.front() : 1;
  const Index n = wanted.shape.back();
  const bool inverts = wanted.routine == "inv";
  const Index sides = inverts ? n : wanted.routine == "solve" ? 1 : 0;
  const Buffer scratch(queue, sides == 0 ? getrf_scratch_size<T>(queue, n, n, count)
                              : inverts  ? geinv_scratch_size<T>(queue, n, count)
                                         : gesv_scratch_size<T>(queue, n, sides, count));
  const Matrix<T> input = general_matrices<T>(queue, wanted, n, n, count);
  const Matrix<T> b = inverts ? identity_matrices<T>(queue, n, count) : gaussian_matrices<T>(queue, n, sides, count, 2);
  const Matrix<T> a(queue, n, n, count);
  const Matrix<T> x(queue, n, sides, count);
  const Vector<Index> pivots(queue, n, count);
  const Vector<Report> reports(queue, count);

  const auto solver = [&](const char* name, bool check) {
    const auto run = [&, check] {
      if (sides == 0) return getrf<T>(queue, a, a, pivots, {.scratch = scratch, .reports = reports, .check = check});
      if (inverts) return geinv<T>(queue, a, x, {.scratch = scratch, .reports = reports, .rcond = 0, .check = check});
      return gesv<T>(queue, a, x, x, {.scratch = scratch, .reports = reports, .rcond = 0, .check = check});
    };
    return Contender{name, run, [&, check] { expect_status(reports, check ? Status::ok : Status::unchecked); }};
  };
  const auto restore = [&] {
    queue.copy<T>(b, x);
    queue.copy<T>(input, a).wait();
  };
  Race race{restore, solver("Verla", true), solver("Verla unchecked", false), {}};
  if (!race_options.no_peers) race.peers = lu_peers<T>(rig, a, x, inverts);
  Result result = run_race(rig, race, race_options);
  result.scratch_bytes = scratch.size;
  result.input_bytes = n * n * count * Index{sizeof(T)};
  return result;
}

Result run_lu(Rig& rig, const Case& wanted, const RaceOptions& options) {
  if (wanted.shape.empty() || wanted.shape.size() > 2) wanted.reject("the shape N or COUNTxN");
  return wanted.with_type([&]<class T>() { return race_lu<T>(rig, wanted, options); });
}

}  // namespace

Suite lu_suite() { return {{"getrf", "solve", "inv"}, "getrf|solve|inv:DTYPE:[COUNTx]N[:INPUT]", lu_cases, run_lu}; }

}  // namespace verla::bench
