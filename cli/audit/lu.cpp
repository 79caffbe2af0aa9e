// ?getrf and linear systems in each library. Of factors, an answer's `first` is L and U, and its `second` the pivots,
// from 0. Of a system, they are x and b.
#include "verla/lu.hpp"

#include <cstring>

#include "audit/cuda_libraries.hpp"
#include "audit/family.hpp"
#include "verify/specimens/lu.hpp"
#include "verify/specimens/singular.hpp"

namespace verla::cli::audit {
namespace {

/// A library's pivots, which count from 1, as a column for each member.
template <class Integer>
Dense pivots_from(const void* written, Index n, Index count) {
  std::vector<Integer> rows(n * count);
  std::memcpy(rows.data(), written, rows.size() * sizeof(Integer));
  Dense pivots(n, 1, count);
  std::ranges::transform(rows, pivots.entries.begin(), [](Integer row) { return static_cast<double>(row) - 1; });
  return pivots;
}

/// Matrices that well-known libraries have factored wrongly.
std::vector<Problem> lu_faults(const Routine& routine) {
  const double subnormal = traits(routine.dtype).tiny / 256;
  const auto square = [](std::array<double, 4> rows) {
    return specimens::tabulate(2, 2, [&](Index i, Index j) { return rows.at(2 * i + j); });
  };
  std::vector<Problem> problems;
  for (const specimens::NamedMatrix& matrix : {specimens::NamedMatrix{"zero-column", square({0, 1, 0, 2})},
                                               {"ones", Dense(3, 3, 1, 1.0)},
                                               {"subnormal-diagonal", square({subnormal, 0, 0, 1})},
                                               {"subnormal-column", square({2 * subnormal, 1, subnormal, 1})}})
    problems.push_back({.members = {matrix}, .is_known_fault = true});
  return problems;
}

std::vector<specimens::NamedMatrix> matrices_to_factor(specimens::Dtype dtype, Index order) {
  return singular_families(dtype, order, order);
}

bool is_lu(const Dense& a, const Dense& factors, const Dense& pivots, specimens::Dtype dtype) {
  return lu_error(a, factors, order_after(pivots, a.rows), dtype) < specimens::lu_limit;
}

Answer verla_getrf(const Queue& queue, specimens::Dtype dtype, const Dense& input, Triangle /*unused*/) {
  Stored stored(dtype, input);
  const Vector<Report> reports(queue, input.count);
  const Vector<Index> pivots(queue, input.rows, input.count);
  Answer answer{{}, Dense(input.rows, 1, input.count)};
  answer.first = dispatch(dtype, [&]<class T>() {
    const Matrix<T> a(queue, column_major(static_cast<T*>(stored.data()), input.rows, input.cols, input.count));
    getrf<T>(queue, a, a, pivots, {.reports = reports}).wait();
    return fetched(a);
  });
  std::ranges::transform(pivots.to_host(), answer.second.entries.begin(),
                         [](Index row) { return static_cast<double>(row); });
  for (const Report& report : reports.to_host()) answer.refused.push_back(report.status != Status::ok);
  return answer;
}

/// A positive `info` names a pivot of zero, which is no failure.
std::optional<Answer> lapack_getrf(void* symbol, specimens::Dtype dtype, const Dense& input, Triangle /*unused*/) {
  Stored a(dtype, input);
  std::vector<Index> pivots(input.rows);
  Written info;
  invoke(symbol, &input.rows, &input.cols, a.data(), &input.rows, pivots.data(), &info);
  if (info.value() < 0) return {};
  return Answer{a.widened(), (info.is_wide() ? pivots_from<Index> : pivots_from<int>)(pivots.data(), input.rows, 1)};
}

/// Matrices on the GPU, and room for their pivots.
struct CudaLu {
  CudaLibraries& cuda;
  int n;
  CudaLibraries::Array a;
  CudaLibraries::Array pivots;  ///< An int takes the room of a float.

  CudaLu(CudaLibraries& libraries, specimens::Dtype dtype, const Dense& input)
      : cuda(libraries),
        n(static_cast<int>(input.rows)),
        a(cuda.send(dtype, input)),
        pivots(cuda.send(specimens::Dtype::float32, Dense(n, 1, input.count))) {
    cuda.start(input.count);
  }

  void factor(const std::string& symbol) const {
    int length = 0;
    cuda.call(symbol + "_bufferSize", cuda.solver_handle(), n, n, a.data(), n, &length);
    const CudaLibraries::Array work = cuda.send(a.host.dtype, Dense(length + 1, 1));
    cuda.call(symbol, cuda.solver_handle(), n, n, a.data(), n, work.data(), pivots.data(), cuda.infos());
  }

  [[nodiscard]] std::optional<Answer> factors() const {
    std::optional<Answer> answer = cuda.unless_failed(
        {CudaLibraries::fetch(a), pivots_from<int>(pivots.device.to_host().data(), n, a.host.count)});
    if (answer) answer->refused.clear();  // for a pivot of zero
    return answer;
  }
};

std::optional<Answer> cusolver_getrf(CudaLibraries& cuda, const std::string& symbol, specimens::Dtype dtype,
                                     const Dense& input, Triangle /*unused*/) {
  const CudaLu lu(cuda, dtype, input);
  lu.factor(symbol);
  return lu.factors();
}

std::optional<Answer> cublas_getrf_batched(CudaLibraries& cuda, const std::string& symbol, specimens::Dtype dtype,
                                           const Dense& input, Triangle /*unused*/) {
  const CudaLu lu(cuda, dtype, input);
  const Vector<void*> members = cuda.members_of(lu.a);
  cuda.call(symbol, cuda.blas_handle(), lu.n, members.data, lu.n, lu.pivots.data(), cuda.infos(),
            static_cast<int>(input.count));
  return lu.factors();
}

/// Growth is left out: it defeats partial pivoting in a sound library too.
std::vector<specimens::NamedMatrix> systems_without_growth(specimens::Dtype dtype, Index order) {
  std::vector<specimens::NamedMatrix> matrices = regular_families(dtype, order);
  std::erase_if(matrices, [](const specimens::NamedMatrix& each) { return each.name.starts_with("wilkinson"); });
  return matrices;
}

std::vector<Problem> singular_systems(const Routine& /*unused*/) {
  std::vector<Problem> problems;
  for (const Index n : {1, 2})
    problems.push_back({.members = {{"zero", Dense(n, n)}}, .is_known_fault = true, .has_no_answer = true});
  return problems;
}

/// One for which the solution is of ordinary size.
Dense right_side_for(const Dense& a, specimens::Dtype dtype) {
  const auto entry = [](Index i, Index /*unused*/) { return static_cast<double>(1 + i % 3) / (i % 2 == 0 ? 4 : -4); };
  return rounded(times(a, specimens::tabulate(a.cols, 1, entry)), dtype);
}

bool is_solution(const Dense& a, const Dense& x, const Dense& b, specimens::Dtype dtype) {
  return system_error(a, b, x, dtype) < specimens::lu_limit;
}

Answer verla_gesv(const Queue& queue, specimens::Dtype dtype, const Dense& input, Triangle /*unused*/) {
  const Dense b = right_side_for(input, dtype);
  Stored matrix(dtype, input);
  Stored side(dtype, b);
  const Vector<Report> reports(queue, 1);
  const Dense solution = dispatch(dtype, [&]<class T>() {
    const Matrix<T> a(queue, column_major(static_cast<T*>(matrix.data()), input.rows, input.cols));
    const Matrix<T> x(queue, column_major(static_cast<T*>(side.data()), input.rows, 1));
    gesv<T>(queue, a, x, x, {.reports = reports}).wait();
    return fetched(x);
  });
  return {solution, b, {reports.to_host().front().status != Status::ok}};
}

std::optional<Answer> lapack_gesv(void* symbol, specimens::Dtype dtype, const Dense& input, Triangle /*unused*/) {
  const Dense b = right_side_for(input, dtype);
  Stored a(dtype, input);
  Stored x(dtype, b);
  std::vector<Index> pivots(input.rows);
  Written info;
  invoke(symbol, &input.rows, &b.cols, a.data(), &input.rows, pivots.data(), x.data(), &input.rows, &info);
  if (info.value() != 0) return {};
  return Answer{x.widened(), b};
}

std::optional<Answer> cusolver_getrs(CudaLibraries& cuda, const std::string& symbol, specimens::Dtype dtype,
                                     const Dense& input, Triangle /*unused*/) {
  constexpr int not_transposed = 0;
  const Dense b = right_side_for(input, dtype);
  const CudaLu lu(cuda, dtype, input);
  lu.factor(symbol.substr(0, symbol.size() - 1) + 'f');
  if (const std::optional<Answer> factored = cuda.unless_failed({}); !factored || factored->refused.front()) return {};
  const CudaLibraries::Array x = cuda.send(dtype, b);
  cuda.call(symbol, cuda.solver_handle(), not_transposed, lu.n, 1, lu.a.data(), lu.n, lu.pivots.data(), x.data(), lu.n,
            cuda.infos());
  return cuda.unless_failed({CudaLibraries::fetch(x), b});
}

const NewFamily lu_family({.hermitian = false,
                           .hard_matrices = matrices_to_factor,
                           .known_faults = lu_faults,
                           .is_right = is_lu,
                           .in_verla = verla_getrf,
                           .in_lapack = {{"getrf", lapack_getrf}},
                           .in_cusolver = {{"getrf", cusolver_getrf},
                                           {"getrfBatched", cublas_getrf_batched, INT64_MAX, "cublas"}}});

const NewFamily system_family({.hermitian = false,
                               .hard_matrices = systems_without_growth,
                               .known_faults = singular_systems,
                               .is_right = is_solution,
                               .in_verla = verla_gesv,
                               .in_lapack = {{"gesv", lapack_gesv}},
                               .in_cusolver = {{"getrs", cusolver_getrs}}});

}  // namespace
}  // namespace verla::cli::audit
