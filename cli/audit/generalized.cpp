// ?sygvd and ?hegvd in each library. A matrix of the audit is A beside B, and an answer is the values and the vectors.
#include "verla/generalized.hpp"

#include "audit/cuda_libraries.hpp"
#include "audit/family.hpp"
#include "verify/specimens/spectral.hpp"

namespace verla::cli::audit {
namespace {

Dense side_by_side(const Dense& a, const Dense& b) {
  return specimens::tabulate(a.rows, 2 * a.cols,
                             [&](Index i, Index j) { return j < a.cols ? a(i, j) : b(i, j - a.cols); });
}

Dense half_of(const Dense& pair, Index which) {
  return specimens::tabulate(pair.rows, pair.rows, [&](Index i, Index j) { return pair(i, which * pair.rows + j); });
}

/// The hard Hermitian matrices, over a B that is far from singular and has a diagonal of about 1.
std::vector<specimens::NamedMatrix> hard_pairs(specimens::Dtype dtype, Index n) {
  specimens::Generator generator(dtype);
  const Dense b = generator.with_spectrum(n, [](Index i) { return static_cast<double>(2 + i % 3) / 2; });
  std::vector<specimens::NamedMatrix> pairs = generator.families(n);
  for (specimens::NamedMatrix& pair : pairs) pair.matrix = side_by_side(pair.matrix, b);
  return pairs;
}

std::vector<Problem> pencil_faults(const Routine& /*routine*/) {
  const Dense indefinite = specimens::tabulate(2, 2, [](Index i, Index j) { return i == j ? 1 : 2; });
  return {{.members = {{"indefinite", side_by_side(specimens::identity(2), indefinite)}},
           .is_known_fault = true,
           .has_no_answer = true}};
}

/// Both A and the values are scaled first, since the measure multiplies them.
bool solves_pencil(const Dense& pair, const Dense& w, const Dense& v, specimens::Dtype dtype) {
  const Dense a = half_of(pair, 0);
  const long double norm = one_norm(a);
  const double half = std::ldexp(1.0, norm > 0 ? -std::ilogb(norm) / 2 : 0);
  return pencil_error(a * half * half, half_of(pair, 1), 1, w * half * half, v, dtype) < specimens::eigh_limit;
}

Answer verla_hegvd(const Queue& queue, specimens::Dtype dtype, const Dense& input, Triangle triangle) {
  Stored stored(dtype, input);
  const Index n = input.rows;
  const Vector<Report> report(queue, 1);
  return dispatch(dtype, [&]<class T>() {
    const Matrix<T> pair(queue, column_major(static_cast<T*>(stored.data()), n, 2 * n));
    const Matrix<Real<T>> w(queue, n, 1);
    const Matrix<T> v(queue, n, n);
    hegvd<T>(queue, pair.columns(0, n), pair.columns(n, n), w.column(0), v, {.reports = report, .triangle = triangle})
        .wait();
    return Answer{fetched(w), fetched(v), {report.to_host()[0].status != Status::ok}};
  });
}

std::optional<Answer> lapack_sygvd(void* symbol, specimens::Dtype dtype, const Dense& input, Triangle triangle) {
  const Index n = input.rows;
  const Index type = 1;
  Stored a(dtype, half_of(input, 0));
  Stored b(dtype, half_of(input, 1));
  Stored w(traits(dtype).real, Dense(n, 1));
  const Index length = 1 + 6 * n + 2 * n * n;  // enough for each of the three
  Stored work(dtype, Dense(length, 1));
  Stored reals(traits(dtype).real, Dense(length, 1));
  std::vector<Index> integers(length);
  Written info;
  const auto call = [&](auto... real_work) {
    invoke(symbol, &type, "V", triangle == Triangle::upper ? "U" : "L", &n, a.data(), &n, b.data(), &n, w.data(),
           work.data(), &length, real_work..., integers.data(), &length, &info, one_character, one_character);
  };
  traits(dtype).complex ? call(reals.data(), &length) : call();
  if (info.value() != 0) return {};
  return Answer{w.widened(), a.widened()};
}

std::optional<Answer> cusolver_sygvd(CudaLibraries& cuda, const std::string& symbol, specimens::Dtype dtype,
                                     const Dense& input, Triangle triangle) {
  cuda.start(1);
  const auto n = static_cast<int>(input.rows);
  const CudaLibraries::Array a = cuda.send(dtype, half_of(input, 0));
  const CudaLibraries::Array b = cuda.send(dtype, half_of(input, 1));
  const CudaLibraries::Array w = cuda.send(traits(dtype).real, Dense(n, 1));
  const auto call = [&](const std::string& name, auto... rest) {
    cuda.call(name, cuda.solver_handle(), 1, with_vectors, fill_mode(triangle), n, a.data(), n, b.data(), n, w.data(),
              rest...);
  };
  int length = 0;
  call(symbol + "_bufferSize", &length);
  const CudaLibraries::Array work = cuda.send(dtype, Dense(length + 1, 1));
  call(symbol, work.data(), length, cuda.infos());
  return cuda.unless_failed({CudaLibraries::fetch(w), CudaLibraries::fetch(a)});
}

const NewFamily pencil_family({.hermitian = false,
                               .hard_matrices = hard_pairs,
                               .known_faults = pencil_faults,
                               .is_right = solves_pencil,
                               .in_verla = verla_hegvd,
                               .in_lapack = {{"sygvd", lapack_sygvd}},
                               .in_cusolver = {{"sygvd", cusolver_sygvd}}});

}  // namespace
}  // namespace verla::cli::audit
