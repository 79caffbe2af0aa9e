// The Cholesky factorization of the lower triangle, in place. The peers do not clear the upper, which is in their
// favour.
#include "verla/cholesky.hpp"

#include "inputs.hpp"
#include "peers/lapack_loops.hpp"
#include "suites/suite.hpp"
#ifdef VERLA_BENCH_CUDA
#include "peers/cusolver_cholesky.hpp"
#endif

namespace verla::bench {
namespace {

std::vector<std::string> cholesky_cases(DeviceKind kind) {
  if (kind == DeviceKind::cpu)
    return {"potrf:float64:200000x3", "potrf:float64:50000x8", "potrf:float64:2000x32", "potrf:float64:200x128",
            "potrf:float64:3000"};
  return {"potrf:float32:1000000x3", "potrf:float32:100000x8", "potrf:float32:4096x32", "potrf:float32:512x128",
          "potrf:float32:64x512",    "potrf:float32:16x1024",  "potrf:float64:4096",    "potrf:float64:16384"};
}

template <class T>
struct LapackPotrf {
  using Routine = void(const char*, const int*, T*, const int*, int*, std::size_t);

  Routine* routine;
  MatrixView<T> a;

  int solve(Index b) {
    const int n = blas_int(a.rows);
    int info = 0;
    routine("L", &n, a.member(b).data, &n, &info, 1);
    return info;
  }
};

template <class T>
std::vector<Contender> cholesky_peers(Rig& rig, MatrixView<T> a) {
#ifdef VERLA_BENCH_CUDA
  if (rig.queue().device().kind == DeviceKind::cuda) return cusolver_potrf_peers(dynamic_cast<const CudaRig&>(rig), a);
#endif
  const OpenBlas* library = openblas_of(rig);
  if (library == nullptr) return {};
  auto* const routine = library->routine<typename LapackPotrf<T>::Routine>(type_letter<T> + std::string("potrf"));
  return lapack_loops("potrf", *library, LapackPotrf<T>{routine, a}, a.count);
}

template <class T>
Result race_cholesky(Rig& rig, const Case& wanted, const RaceOptions& race_options) {
  const Queue& queue = rig.queue();
  const Index count = wanted.shape.size() == 2 ? wanted.shape.front() : 1;
  const Index n = wanted.shape.back();
  const Buffer scratch(queue, potrf_scratch_size<T>(queue, n, count));
  const Matrix<T> input = definite_matrices<T>(queue, wanted, n, count);
  const Matrix<T> a(queue, n, n, count);
  const Vector<Report> reports(queue, count);

  const auto solver = [&](const char* name, bool check) {
    const PotrfOptions options{.scratch = scratch, .reports = reports, .triangle = Triangle::lower, .check = check};
    return Contender{name, [&, options] { potrf<T>(queue, a, a, options); },
                     [&, check] { expect_status(reports, check ? Status::ok : Status::unchecked); }};
  };
  Race race{[&] { queue.copy<T>(input, a).wait(); }, solver("Verla", true), solver("Verla unchecked", false), {}};
  if (!race_options.no_peers) race.peers = cholesky_peers<T>(rig, a);
  Result result = run_race(rig, race, race_options);
  result.scratch_bytes = scratch.size;
  result.input_bytes = n * n * count * Index{sizeof(T)};
  return result;
}

Result run_cholesky(Rig& rig, const Case& wanted, const RaceOptions& options) {
  if (wanted.shape.empty() || wanted.shape.size() > 2) wanted.reject("the shape N or COUNTxN");
  if (!wanted.input.empty()) wanted.reject("no kind of input, since the time does not depend on it");
  return wanted.with_type([&]<class T>() { return race_cholesky<T>(rig, wanted, options); });
}

}  // namespace

Suite cholesky_suite() { return {{"potrf"}, "potrf:DTYPE:[COUNTx]N", cholesky_cases, run_cholesky}; }

}  // namespace verla::bench
