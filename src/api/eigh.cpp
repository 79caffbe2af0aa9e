// The value level of the Hermitian eigensolver: allocation, waiting, and a second attempt after a fault.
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

template <class T>
Eigensystem<T> solve(const char* routine, const Queue& queue, MatrixView<const T> a, bool with_vectors,
                     const EighOptions& options) {
  expect_square(routine, "a", raw(a));
  expect_not_recording(routine, queue);
  Eigensystem<T> result = attempt(queue, a, with_vectors, options);
  recover_and_conclude(routine, queue, result.report, [&](const Queue& spare, Index b) {
    const auto second =
        attempt<T>(spare, fetch_member(queue, spare, a, b), with_vectors, {.triangle = options.triangle});
    queue.copy<Real<T>>(second.eigenvalues, result.eigenvalues.member(b)).wait();
    queue.copy<T>(second.eigenvectors, result.eigenvectors.member(b)).wait();
    return second.report.members.front();
  });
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
#undef VERLA_INSTANTIATE

}  // namespace verla
