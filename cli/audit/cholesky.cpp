// ?potrf in each library. An answer's `first` is L, whichever triangle was factored.
#include "verla/cholesky.hpp"

#include "audit/cuda_libraries.hpp"
#include "audit/family.hpp"
#include "verify/specimens/cholesky.hpp"

namespace verla::cli::audit {
namespace {

/// From what a library leaves in the triangle that it was given.
Answer lower_factors_in(const Dense& stored, Triangle triangle) {
  std::vector<Dense> factors(stored.count);
  for (Index b = 0; b < stored.count; ++b) {
    factors[b] = specimens::tabulate(stored.rows, stored.cols, [&](Index i, Index j) {
      return i < j ? 0 : triangle == Triangle::upper ? std::conj(stored(j, i, b)) : stored(i, j, b);
    });
  }
  return {stack(factors), Dense(0, 0, stored.count)};
}

/// Matrices with no factor that well-known libraries have accepted.
std::vector<Problem> cholesky_faults(const Routine& routine) {
  const Dense singular = specimens::tabulate(2, 2, [](Index i, Index j) { return i + j == 0 ? 2 : 0; });
  std::vector<Problem> problems;
  for (const specimens::NamedMatrix& matrix : {specimens::NamedMatrix{"zero-pivot", singular},
                                               {"ones", Dense(2, 2, 1, 1.0)},
                                               {"nan", Dense(2, 2, 1, specimens::not_a_number)}}) {
    Problem& problem =
        problems.emplace_back(Problem{.members = {matrix}, .is_known_fault = true, .has_no_answer = true});
    if (routine.batched) problem.members.insert(problem.members.begin(), {"identity", specimens::identity(2)});
  }
  return problems;
}

bool is_cholesky_factor(const Dense& a, const Dense& l, const Dense& /*second*/, specimens::Dtype dtype) {
  return cholesky_error(a, l, dtype) < specimens::cholesky_limit;
}

Answer verla_potrf(const Queue& queue, specimens::Dtype dtype, const Dense& input, Triangle triangle) {
  Stored stored(dtype, input);
  const Vector<Report> reports(queue, input.count);
  const Dense l = dispatch(dtype, [&]<class T>() {
    const Matrix<T> a(queue, column_major(static_cast<T*>(stored.data()), input.rows, input.cols, input.count));
    potrf<T>(queue, a, a, {.reports = reports, .triangle = triangle}).wait();
    return fetched(a);
  });
  Answer answer{l, Dense(0, 0, input.count)};
  for (const Report& report : reports.to_host()) answer.refused.push_back(report.status != Status::ok);
  return answer;
}

std::optional<Answer> lapack_potrf(void* symbol, specimens::Dtype dtype, const Dense& input, Triangle triangle) {
  Stored a(dtype, input);
  Written info;
  invoke(symbol, triangle == Triangle::upper ? "U" : "L", &input.rows, a.data(), &input.rows, &info, one_character);
  if (info.value() != 0) return {};
  return lower_factors_in(a.widened(), triangle);
}

std::optional<Answer> cusolver_potrf(CudaLibraries& cuda, const std::string& symbol, specimens::Dtype dtype,
                                     const Dense& input, Triangle triangle) {
  cuda.start(1);
  const auto n = static_cast<int>(input.rows);
  const CudaLibraries::Array a = cuda.send(dtype, input);
  int length = 0;
  cuda.call(symbol + "_bufferSize", cuda.solver_handle(), fill_mode(triangle), n, a.data(), n, &length);
  const CudaLibraries::Array work = cuda.send(dtype, Dense(length + 1, 1));
  cuda.call(symbol, cuda.solver_handle(), fill_mode(triangle), n, a.data(), n, work.data(), length, cuda.infos());
  return cuda.unless_failed(lower_factors_in(CudaLibraries::fetch(a), triangle));
}

std::optional<Answer> cusolver_potrf_batched(CudaLibraries& cuda, const std::string& symbol, specimens::Dtype dtype,
                                             const Dense& input, Triangle triangle) {
  cuda.start(input.count);
  const auto n = static_cast<int>(input.rows);
  const CudaLibraries::Array a = cuda.send(dtype, input);
  const Vector<void*> members = cuda.members_of(a);
  cuda.call(symbol, cuda.solver_handle(), fill_mode(triangle), n, members.data, n, cuda.infos(),
            static_cast<int>(input.count));
  return cuda.unless_failed(lower_factors_in(CudaLibraries::fetch(a), triangle));
}

const NewFamily cholesky_family({.hermitian = true,
                                 .hard_matrices = specimens::definite_families,
                                 .known_faults = cholesky_faults,
                                 .is_right = is_cholesky_factor,
                                 .in_verla = verla_potrf,
                                 .in_lapack = {{"potrf", lapack_potrf}},
                                 .in_cusolver = {{"potrf", cusolver_potrf}, {"potrfBatched", cusolver_potrf_batched}}});

}  // namespace
}  // namespace verla::cli::audit
