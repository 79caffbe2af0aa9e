// The value level of the Hermitian eigensolver: allocation, waiting, and a second attempt after a fault.
#include "api/failures.hpp"
#include "api/value_level.hpp"
#include "verla/eigen.hpp"

namespace verla {
namespace {

using namespace detail;

/// Solves once, into new arrays. Without vectors, the result's matrices have no columns.
template <class T>
Eigensystem<T> attempt(const Queue& queue, MatrixView<const T> a, bool with_vectors, const EighOptions& options) {
  Eigensystem<T> result{{queue, a.rows, a.count}, {queue, a.rows, with_vectors ? a.cols : 0, a.count}, {}};
  const Vector<Report> reports(queue, a.count);
  const DeviceInput<T> input(queue, a);
  const HeevdOptions call{
      .reports = reports, .triangle = options.triangle, .check = options.check, .seed = options.seed};
  const Event solved = with_vectors ? heevd<T>(queue, input.view(), result.eigenvalues, result.eigenvectors, call)
                                    : heevd_values(queue, input.view(), result.eigenvalues, call);
  solved.wait();
  result.report.members = reports.to_host();
  return result;
}

/// Solves member b again on `spare`, checked, and puts the answer in `result` if it is right.
template <class T>
void recover(const Queue& queue, const Queue& spare, MatrixView<const T> a, Index b, Triangle triangle,
             Eigensystem<T>& result) {
  const Matrix<T> host(spare, a.rows, a.cols);
  queue.copy<T>(a.member(b), host).wait();
  const bool with_vectors = !result.eigenvectors.empty();
  const Eigensystem<T> second = attempt<T>(spare, host, with_vectors, {.triangle = triangle});

  Report report = second.report.members.front();
  if (report.status == Status::ok) {
    report.status = Status::recovered;
    queue.copy<Real<T>>(second.eigenvalues, result.eigenvalues.member(b)).wait();
    if (with_vectors) queue.copy<T>(second.eigenvectors, result.eigenvectors.member(b)).wait();
  }
  result.report.members[static_cast<std::size_t>(b)] = report;
}

template <class T>
Eigensystem<T> solve(const char* routine, const Queue& queue, MatrixView<const T> a, bool with_vectors,
                     const EighOptions& options) {
  expect_square(routine, "a", raw(a));
  expect_not_recording(routine, queue);
  Eigensystem<T> result = attempt(queue, a, with_vectors, options);

  std::optional<Queue> spare;
  for (Index b = 0; b < a.count; ++b) {
    if (!is_worth_retrying(result.report.members[static_cast<std::size_t>(b)].status)) continue;
    if (!spare) spare = recovery_queue(queue);
    recover(queue, *spare, a, b, options.triangle, result);
  }
  demand_success(routine, result.report.members);
  result.report = summarize(std::move(result.report.members));
  return result;
}

}  // namespace

template <ReadableScalar T>
Eigensystem<std::remove_const_t<T>> eigh(const Queue& queue, MatrixView<T> a, const EighOptions& options) {
  return solve<std::remove_const_t<T>>("eigh", queue, a, true, options);
}

template <ReadableScalar T>
Spectrum<std::remove_const_t<T>> eigvalsh(const Queue& queue, MatrixView<T> a, const EighOptions& options) {
  auto result = solve<std::remove_const_t<T>>("eigvalsh", queue, a, false, options);
  return {std::move(result.eigenvalues), std::move(result.report)};
}

#define VERLA_INSTANTIATE(T)                                                                    \
  template Eigensystem<T> eigh<T>(const Queue&, MatrixView<T>, const EighOptions&);             \
  template Eigensystem<T> eigh<const T>(const Queue&, MatrixView<const T>, const EighOptions&); \
  template Spectrum<T> eigvalsh<T>(const Queue&, MatrixView<T>, const EighOptions&);            \
  template Spectrum<T> eigvalsh<const T>(const Queue&, MatrixView<const T>, const EighOptions&);
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)

}  // namespace verla
