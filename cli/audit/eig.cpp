// General eigenproblems in each library. An answer has the complex values, and their right vectors.
#include "verla/eig.hpp"

#include "audit/cuda_libraries.hpp"
#include "audit/family.hpp"
#include "verify/specimens/general_faults.hpp"

namespace verla::cli::audit {
namespace {

using specimens::Number;

/// Each library has its own rule for the phases. Here an entry of the largest modulus becomes real and positive.
Dense with_positive_pivots(Dense vectors) {
  for (Index j = 0; j < vectors.cols; ++j) {
    const std::span column(&vectors(0, j), vectors.rows);
    Number& pivot = *std::ranges::max_element(column, {}, [](Number x) { return std::abs(x); });
    const double size = std::abs(pivot);
    const Number phase = size > 0 ? conj(pivot) / size : 1;
    for (Number& entry : column) entry *= phase;
    pivot = size;
  }
  return vectors;
}

/// The trace tells if one right pair stands in the place of another.
bool is_eigensystem(const Dense& a, const Dense& values, const Dense& vectors, specimens::Dtype dtype) {
  std::complex<long double> excess = 0;
  for (Index k = 0; k < a.rows; ++k) excess += values(k, 0) - a(k, k);
  const long double mean_excess = std::abs(excess) / static_cast<long double>(a.rows);
  return in_error_units(mean_excess, one_norm(a), a.rows, dtype) < specimens::eig_limit &&
         eigenvectors_error(a, values, with_positive_pivots(vectors), dtype) < specimens::eig_limit;
}

/// Those whose vectors are a basis.
std::vector<specimens::NamedMatrix> diagonalizable_families(specimens::Dtype dtype, Index order) {
  specimens::Generator generator(dtype);
  std::vector<specimens::NamedMatrix> chosen;
  for (auto& [name, matrix, has_basis] : general_families(generator, dtype, order)) {
    std::ranges::replace(name, ' ', '-');
    if (has_basis) chosen.push_back({name, std::move(matrix)});
  }
  return chosen;
}

std::vector<Problem> eig_faults(const Routine& routine) {
  std::vector<Problem> problems;
  for (const specimens::KnownSpectrum& fault : general_faults(routine.dtype))
    problems.push_back({.members = {{fault.name, fault.matrix}}, .is_known_fault = true});
  return problems;
}

Answer verla_geev(const Queue& queue, specimens::Dtype dtype, const Dense& input, Triangle /*unused*/) {
  Stored stored(dtype, input);
  const Vector<Report> reports(queue, input.count);
  Answer answer = dispatch(dtype, [&]<class T>() -> Answer {
    const Matrix<T> a(queue, column_major(static_cast<T*>(stored.data()), input.rows, input.cols, input.count));
    const Matrix<ComplexOf<T>> values(queue, a.rows, 1, a.count);
    const Matrix<ComplexOf<T>> vectors(queue, a.rows, a.rows, a.count);
    geev<T>(queue, a, values.column(0), vectors, {.reports = reports}).wait();
    return {fetched(values), fetched(vectors)};
  });
  for (const Report& report : reports.to_host()) answer.refused.push_back(report.status != Status::ok);
  return answer;
}

/// In a real type, the two columns of a conjugate pair hold the real and imaginary parts of its first vector.
Answer unpacked(specimens::Dtype dtype, Dense values, Dense vectors) {
  for (Index j = 0; j + 1 < vectors.cols && !traits(dtype).complex; ++j) {
    if (values(j, 0).imag() == 0) continue;
    for (Index i = 0; i < vectors.rows; ++i) {
      vectors(i, j).imag(vectors(i, j + 1).real());
      vectors(i, j + 1) = conj(vectors(i, j));
    }
    ++j;
  }
  return {std::move(values), std::move(vectors)};
}

std::optional<Answer> lapack_geev(void* symbol, specimens::Dtype dtype, const Dense& input, Triangle /*unused*/) {
  const specimens::Traits type = traits(dtype);
  const Index n = input.rows;
  Stored a(dtype, input);
  Stored w(dtype, Dense(n, 1));
  Stored reals(type.real, Dense(2 * n, 1));  // the imaginary parts, or a complex routine's workspace
  Stored v(dtype, Dense(n, n));
  Workspace work(dtype);
  Written info;
  const auto call = [&](auto... rest) {
    invoke(symbol, "N", "V", &n, a.data(), &n, w.data(), rest..., &info, one_character, one_character);
  };
  for (const bool solves : {false, true}) {
    if (solves) work.grow();
    type.complex ? call(v.data(), &n, v.data(), &n, work.array.data(), &work.length, reals.data())
                 : call(reals.data(), v.data(), &n, v.data(), &n, work.array.data(), &work.length);
    if (info.value() != 0) return {};
  }
  Dense values = w.widened();
  const Dense imaginary = reals.widened();
  for (Index k = 0; k < n && !type.complex; ++k) values(k, 0).imag(imaginary(k, 0).real());
  return unpacked(dtype, values, v.widened());
}

std::optional<Answer> cusolver_geev(CudaLibraries& cuda, const std::string& symbol, specimens::Dtype dtype,
                                    const Dense& input, Triangle /*unused*/) {
  cuda.start(1);
  const Index n = input.rows;
  const auto of_values = traits(dtype).single ? specimens::Dtype::complex64 : specimens::Dtype::complex128;
  const CudaLibraries::Array a = cuda.send(dtype, input);
  const CudaLibraries::Array w = cuda.send(of_values, Dense(n, 1));
  const CudaLibraries::Array v = cuda.send(dtype, Dense(n, n));
  const auto run = [&](const std::string& name, auto... rest) {
    const int type = data_type(dtype);
    cuda.call(name, cuda.solver_handle(), cuda.parameters(), without_vectors, with_vectors, n, type, a.data(), n,
              data_type(of_values), w.data(), type, nullptr, n, type, v.data(), n, type, rest...);
  };
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  run(symbol + "_bufferSize", &device_bytes, &host_bytes);
  const auto entries = static_cast<Index>(device_bytes) / traits(dtype).bytes + 1;
  const CudaLibraries::Array on_device = cuda.send(dtype, Dense(entries, 1));
  std::vector<std::byte> on_host(host_bytes + 1);
  run(symbol, on_device.data(), device_bytes, on_host.data(), host_bytes, cuda.infos());
  return cuda.unless_failed(unpacked(dtype, CudaLibraries::fetch(w), CudaLibraries::fetch(v)));
}

const NewFamily eig_family({.hermitian = false,
                            .hard_matrices = diagonalizable_families,
                            .known_faults = eig_faults,
                            .is_right = is_eigensystem,
                            .in_verla = verla_geev,
                            .in_lapack = {{"geev", lapack_geev}},
                            .in_cusolver = {{"Xgeev", cusolver_geev}}});

}  // namespace
}  // namespace verla::cli::audit
