// A plane rotation of two contiguous vectors. Its peer is the BLAS's or LAPACK's rot.
#include <limits>

#include "inputs.hpp"
#include "peers/cpu_rig.hpp"
#include "peers/rotation_peers.hpp"
#include "suites/suite.hpp"

namespace verla::bench {
namespace {

/// About this many evenly spaced pairs, from the last one back, are compared with the definition.
constexpr Index sampled_pairs = 1000;

/// The limit on such a pair's error, in units of ε·(|x| + |y|).
constexpr double pair_error_limit = 8;

std::vector<std::string> rotation_cases(DeviceKind /*kind*/) { return {"rot:complex64:33554432"}; }

/// Some rows of a matrix of two columns, on the host.
template <class T>
std::vector<T> sample_of(const Queue& queue, MatrixView<T> pairs) {
  const Index step = pairs.rows / sampled_pairs + 1;
  const MatrixView<T> rows{&pairs(pairs.rows - 1, 0), (pairs.rows - 1) / step + 1, 2, -step, pairs.col_stride};
  return Matrix<T>(queue, rows).to_host();
}

template <class T>
void verify_sample(const std::vector<T>& before, const std::vector<T>& after, double c, std::complex<double> s) {
  using Wide = std::complex<double>;
  const std::size_t size = before.size() / 2;
  for (std::size_t i = 0; i < size; ++i) {
    const Wide x = before[i];
    const Wide y = before[size + i];
    const double error =
        std::abs(c * x + s * y - Wide(after[i])) + std::abs(c * y - std::conj(s) * x - Wide(after[size + i]));
    if (!(error <= pair_error_limit * std::numeric_limits<Real<T>>::epsilon() * (std::abs(x) + std::abs(y)))) {
      throw Error("the rotation is wrong");
    }
  }
}

template <class T>
std::vector<Contender> rotation_peers(Rig& rig, const RotationJob<T>& job, const std::function<void()>& verify) {
  const std::string name = type_letter<T> + std::string("rot");
#ifdef VERLA_BENCH_CUDA
  if (rig.queue().device().kind == DeviceKind::cuda) return {{"cuBLAS " + name, cublas_rotation(rig, job), verify}};
#endif
  const OpenBlas* library = openblas_of(rig);
  if (library == nullptr) return {};
  using Rot = void(const int*, T*, const int*, T*, const int*, const Real<T>*, const T*);
  const auto call = [job, routine = library->routine<Rot>(name), n = blas_int(job.x.size), stride = 1] {
    routine(&n, job.x.data, &stride, job.y.data, &stride, &job.c, &job.s);
  };
  return {{name, call, verify}};
}

template <class T>
Result race_rotation(Rig& rig, Index size, const RaceOptions& options) {
  const Queue& queue = rig.queue();
  const Matrix<T> input = gaussian_matrices<T>(queue, size, 2, 1, 0);
  const Matrix<T> pairs(queue, size, 2);
  const std::vector<T> before = sample_of<T>(queue, input);
  const Rotation<T> rotation = rotg(before.front(), before.back());
  const RotationJob<T> job{pairs.column(0), pairs.column(1), rotation.c, rotation.s};

  const auto verify = [&] { verify_sample(before, sample_of<T>(queue, pairs), job.c, job.s); };
  const Race race{[&] { queue.copy<T>(input, pairs).wait(); },
                  {"Verla", [&] { rot(queue, job.x, job.y, job.c, job.s); }, verify},
                  {},
                  rotation_peers(rig, job, verify)};
  Result result = run_race(rig, race, options);
  result.input_bytes = 2 * size * Index{sizeof(T)};
  return result;
}

Result run_rotation(Rig& rig, const Case& wanted, const RaceOptions& options) {
  if (wanted.shape.size() != 1) wanted.reject("the shape N");
  if (!wanted.input.empty()) wanted.reject("nothing after the shape");
  return wanted.with_type([&]<class T>() { return race_rotation<T>(rig, wanted.shape[0], options); });
}

}  // namespace

Suite rotation_suite() { return {{"rot"}, "rot:DTYPE:N", rotation_cases, run_rotation}; }

}  // namespace verla::bench
