// The full SVD in each library. An answer's `first` is U with the values as a last column, and its `second` is Vᴴ.
#include "verla/svd.hpp"

#include "audit/cuda_libraries.hpp"
#include "audit/family.hpp"
#include "verify/specimens/singular_faults.hpp"

namespace verla::cli::audit {
namespace {

Answer svd_answer(const Dense& u, const Dense& s, Dense vh) {
  std::vector<Dense> members(u.count);
  for (Index b = 0; b < u.count; ++b) {
    members[b] = specimens::tabulate(u.rows, u.cols + 1, [&](Index i, Index j) {
      return j < u.cols ? u(i, j, b) : i < s.rows ? s(i, 0, b) : 0;
    });
  }
  return {stack(members), std::move(vh)};
}

bool is_svd(const Dense& a, const Dense& first, const Dense& vh, specimens::Dtype dtype) {
  const Dense s = specimens::tabulate(a.cols, 1, [&](Index i, Index) { return first(i, a.rows); });
  return svd_error(a, leading_block(first, a.rows, a.rows), s, vh, dtype) < specimens::svd_limit;
}

std::vector<specimens::NamedMatrix> square_singular_families(specimens::Dtype dtype, Index order) {
  return singular_families(dtype, order, order);
}

/// cuSOLVER's gesvd takes no wide matrix.
std::vector<Problem> svd_faults(const Routine& routine) {
  std::vector<Problem> problems;
  for (const specimens::KnownSpectrum& fault : singular_faults(routine.dtype)) {
    const Dense& a = fault.matrix;
    if (a.rows > routine.largest_order) continue;
    problems.push_back(
        {.members = {{fault.name, a.rows < a.cols ? conjugate_transpose(a) : a}}, .is_known_fault = true});
  }
  return problems;
}

Answer verla_gesdd(const Queue& queue, specimens::Dtype dtype, const Dense& input, Triangle /*unused*/) {
  Stored stored(dtype, input);
  const Vector<Report> reports(queue, input.count);
  Answer answer = dispatch(dtype, [&]<class T>() {
    const Matrix<T> a(queue, column_major(static_cast<T*>(stored.data()), input.rows, input.cols, input.count));
    const Matrix<T> u(queue, a.rows, a.rows, a.count);
    const Matrix<Real<T>> s(queue, a.cols, 1, a.count);
    const Matrix<T> vh(queue, a.cols, a.cols, a.count);
    gesdd<T>(queue, a, u, s.column(0), vh, {.reports = reports}).wait();
    return svd_answer(fetched(u), fetched(s), fetched(vh));
  });
  for (const Report& report : reports.to_host()) answer.refused.push_back(report.status != Status::ok);
  return answer;
}

/// ?gesdd if it divides, and otherwise ?gesvd.
template <bool Divides>
std::optional<Answer> lapack_svd(void* symbol, specimens::Dtype dtype, const Dense& input, Triangle /*unused*/) {
  const specimens::Traits type = traits(dtype);
  const Index m = input.rows;
  const Index n = input.cols;
  Stored a(dtype, input);
  Stored u(dtype, Dense(m, m));
  Stored s(type.real, Dense(n, 1));
  Stored vh(dtype, Dense(n, n));
  Workspace work(dtype);
  Stored reals(type.real, Dense(5 * m * n + 7 * n, 1));  // no less than either documents
  std::vector<Index> integers(8 * n);
  Written info;
  const auto call = [&](auto... rest) {
    const auto with_jobs = [&](auto... jobs) {
      invoke(symbol, jobs..., &m, &n, a.data(), &m, s.data(), u.data(), &m, vh.data(), &n, work.array.data(),
             &work.length, rest..., &info, one_character, one_character);
    };
    Divides ? with_jobs("A") : with_jobs("A", "A");
  };
  for (const bool solves : {false, true}) {
    if (solves) work.grow();
    if (Divides) {
      type.complex ? call(reals.data(), integers.data()) : call(integers.data());
    } else {
      type.complex ? call(reals.data()) : call();
    }
    if (info.value() != 0) return {};
  }
  return svd_answer(u.widened(), s.widened(), vh.widened());
}

/// A call's arrays on the GPU. `v` is Vᴴ for gesvd, and V for the others.
struct CusolverSvd {
  int m;
  int n;
  CudaLibraries::Array a;
  CudaLibraries::Array s;
  CudaLibraries::Array u;
  CudaLibraries::Array v;

  CusolverSvd(const CudaLibraries& cuda, specimens::Dtype dtype, const Dense& input)
      : m(static_cast<int>(input.rows)),
        n(static_cast<int>(input.cols)),
        a(cuda.send(dtype, input)),
        s(cuda.send(traits(dtype).real, Dense(n, 1, input.count))),
        u(cuda.send(dtype, Dense(m, m, input.count))),
        v(cuda.send(dtype, Dense(n, n, input.count))) {}

  [[nodiscard]] Answer answer(Dense vh) const {
    return svd_answer(CudaLibraries::fetch(u), CudaLibraries::fetch(s), std::move(vh));
  }
};

std::optional<Answer> cusolver_gesvd(CudaLibraries& cuda, const std::string& symbol, specimens::Dtype dtype,
                                     const Dense& input, Triangle /*unused*/) {
  cuda.start(1);
  const CusolverSvd x(cuda, dtype, input);
  int length = 0;
  cuda.call(symbol + "_bufferSize", cuda.solver_handle(), x.m, x.n, &length);
  const CudaLibraries::Array work = cuda.send(dtype, Dense(length + 1, 1));
  const CudaLibraries::Array unconverged = cuda.send(traits(dtype).real, Dense(x.n, 1));
  const signed char all = 'A';
  cuda.call(symbol, cuda.solver_handle(), all, all, x.m, x.n, x.a.data(), x.m, x.s.data(), x.u.data(), x.m, x.v.data(),
            x.n, work.data(), length, unconverged.data(), cuda.infos());
  return cuda.unless_failed(x.answer(CudaLibraries::fetch(x.v)));
}

std::optional<Answer> cusolver_gesvdj(CudaLibraries& cuda, const std::string& symbol, specimens::Dtype dtype,
                                      const Dense& input, Triangle /*unused*/) {
  cuda.start(input.count);
  const CusolverSvd x(cuda, dtype, input);
  // The routine for one matrix takes a flag for reduced factors, and ignores the count that ends the arguments.
  const auto run = [&](const std::string& name, auto... rest) {
    const auto with_flag = [&](auto... reduced) {
      cuda.call(name, cuda.solver_handle(), with_vectors, reduced..., x.m, x.n, x.a.data(), x.m, x.s.data(), x.u.data(),
                x.m, x.v.data(), x.n, rest..., cuda.svd_jacobi(), static_cast<int>(input.count));
    };
    symbol.ends_with("Batched") ? with_flag() : with_flag(0);
  };
  int length = 0;
  run(symbol + "_bufferSize", &length);
  const CudaLibraries::Array work = cuda.send(dtype, Dense(length + 1, 1));
  run(symbol, work.data(), length, cuda.infos());
  const Dense v = CudaLibraries::fetch(x.v);
  std::vector<Dense> vh(v.count);
  for (Index b = 0; b < v.count; ++b) vh[b] = conjugate_transpose(v.member(b));
  return cuda.unless_failed(x.answer(stack(vh)));
}

const NewFamily svd_family(
    {.hermitian = false,
     .hard_matrices = square_singular_families,
     .known_faults = svd_faults,
     .is_right = is_svd,
     .in_verla = verla_gesdd,
     .in_lapack = {{"gesdd", lapack_svd<true>}, {"gesvd", lapack_svd<false>}},
     .in_cusolver = {{"gesvd", cusolver_gesvd}, {"gesvdj", cusolver_gesvdj}, {"gesvdjBatched", cusolver_gesvdj, 32}}});

}  // namespace
}  // namespace verla::cli::audit
