// The back end's matrix product. Its peer is gemm, from OpenBLAS or cuBLAS.
#include <cmath>

#include "blas/jobs.hpp"
#include "inputs.hpp"
#include "numerics/gaussian.hpp"
#include "peers/cpu_rig.hpp"
#include "peers/product_peers.hpp"
#include "runtime/queue_state.hpp"
#include "suites/suite.hpp"

namespace verla::bench {
namespace {

using detail::Native;

/// Entries of the result that are compared with sums taken in double precision.
constexpr int sampled_entries = 64;

/// The limit on such an entry's error, in units of depth·ε: Gaussian entries give less than 2.
constexpr double error_limit = 16;

std::vector<std::string> product_cases(DeviceKind kind) {
  if (kind == DeviceKind::cuda) return {"multiply:float32:8192x8192x8192:nn", "multiply:float32:8192x8192x128:nc"};
  if (kind != DeviceKind::cpu) return {};
  return {"multiply:float32:2000x2000x2000:nn",   "multiply:float64:2000x2000x2000:nn",
          "multiply:complex64:2000x2000x2000:nn", "multiply:complex128:2000x2000x2000:nn",
          "multiply:float64:2000x2000x64:nc",     "multiply:float64:128x2000x2000:cn"};
}

/// A Gaussian factor that is stored as it is used (form 'n') or as its conjugate transpose ('c').
template <class T>
struct Factor {
  Factor(const Queue& queue, char letter, Index rows, Index cols, std::uint64_t seed)
      : form(letter),
        stored(gaussian_matrices<T>(queue, form == 'n' ? rows : cols, form == 'n' ? cols : rows, 1, seed)),
        host(stored.to_host()) {}

  [[nodiscard]] detail::Operand<Native<T>> operand() const {
    const auto view = column_major(reinterpret_cast<Native<T>*>(stored.data), stored.rows, stored.cols);
    return form == 'n' ? detail::plain(view) : detail::adjoint(view);
  }

  std::complex<double> operator()(Index i, Index j) const {
    const std::complex<double> entry = host[form == 'n' ? i + j * stored.rows : j + i * stored.rows];
    return form == 'n' ? entry : std::conj(entry);
  }

  char form;
  Matrix<T> stored;
  std::vector<T> host;
};

template <class T>
void verify_sample(const Factor<T>& a, const Factor<T>& b, const Matrix<T>& c, Index depth) {
  const std::vector<T> host = c.to_host();
  for (int sample = 0; sample < sampled_entries; ++sample) {
    const auto at = static_cast<Index>(detail::scramble(sample) % host.size());
    std::complex<double> error = -host[at];
    for (Index k = 0; k < depth; ++k) error += a(at % c.rows, k) * b(k, at / c.rows);
    if (!(std::abs(error) <= error_limit * static_cast<double>(depth) * detail::epsilon<Real<T>>)) {
      throw Error("the product is wrong");
    }
  }
}

template <class T>
std::function<void()> gemm_call(const OpenBlas& library, const Factor<T>& a, const Factor<T>& b, const Matrix<T>& c,
                                Index depth) {
  using Gemm = void(const char*, const char*, const int*, const int*, const int*, const T*, const T*, const int*,
                    const T*, const int*, const T*, T*, const int*, std::size_t, std::size_t);
  Gemm* gemm = library.routine<Gemm>(type_letter<T> + std::string("gemm"));
  return [&, gemm, m = blas_int(c.rows), n = blas_int(c.cols), k = blas_int(depth), lda = blas_int(a.stored.rows),
          ldb = blas_int(b.stored.rows)] {
    const T one = 1;
    const T zero = 0;
    gemm(&a.form, &b.form, &m, &n, &k, &one, a.stored.data, &lda, b.stored.data, &ldb, &zero, c.data, &m, 1, 1);
  };
}

template <class T>
Result race_product(Rig& rig, const Case& wanted, const std::string& forms, const RaceOptions& options) {
  const Queue& queue = rig.queue();
  const Index depth = wanted.shape[2];
  const Matrix<T> junk = gaussian_matrices<T>(queue, wanted.shape[0], wanted.shape[1], 1, 0);
  const Matrix<T> c(queue, junk.rows, junk.cols);
  const Factor<T> a(queue, forms[0], c.rows, depth, 1);
  const Factor<T> b(queue, forms[1], depth, c.cols, 2);

  const detail::Multiply<Native<T>> job{a.operand(), b.operand(),
                                        column_major(reinterpret_cast<Native<T>*>(c.data), c.rows, c.cols)};
  detail::Stream& stream = queue.state().stream();
  const auto multiply = [&] {
    const std::shared_ptr<detail::Signal> product = stream.submit({}, [&] { stream.run(job); });
    if (queue.device().kind == DeviceKind::cpu) product->wait();  // the queue does not know of this work
  };
  const auto verify = [&] { verify_sample(a, b, c, depth); };
  Race race{[&] { queue.copy<T>(junk, c).wait(); }, {"Verla", multiply, verify}, {}, {}};
  if (const OpenBlas* library = openblas_of(rig)) {
    race.peers.push_back({type_letter<T> + std::string("gemm"), gemm_call(*library, a, b, c, depth), verify});
  }
#ifdef VERLA_BENCH_CUDA
  if (queue.device().kind == DeviceKind::cuda) {
    const ProductJob<T> same{a.stored, a.form == 'c', b.stored, b.form == 'c', c};
    race.peers.push_back({"cuBLAS " + (type_letter<T> + std::string("gemm")), cublas_product(rig, same), verify});
  }
#endif
  return run_race(rig, race, options);
}

Result run_product(Rig& rig, const Case& wanted, const RaceOptions& options) {
  const std::string forms = wanted.input.empty() ? "nn" : wanted.input;
  if (wanted.shape.size() != 3) wanted.reject("the shape MxNxK");
  if (forms.size() != 2 || forms.find_first_not_of("nc") != std::string::npos) wanted.reject("nn, nc, cn or cc");
  return wanted.with_type([&]<class T>() { return race_product<T>(rig, wanted, forms, options); });
}

}  // namespace

Suite product_suite() {
  return {{"multiply"},
          "multiply:DTYPE:MxNxK[:nn|nc|cn|cc], where c marks a factor as conjugate-transposed",
          product_cases,
          run_product};
}

}  // namespace verla::bench
