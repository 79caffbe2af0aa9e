// The value level of the Hermitian eigensolver: allocation, waiting, and a second attempt after a fault.
#include "eigh/driver.hpp"
#include "eigh/heevd.hpp"
#include "routine/value_level.hpp"
#include "runtime/host/ieee_mode.hpp"

namespace verla {
namespace {

using namespace detail;

void expect_subset(const char* routine, const Subset& subset, Index n, Index count) {
  if (const auto* range = std::get_if<IndexRange>(&subset)) {
    if (0 <= range->first && range->first <= range->last && range->last < n) return;
    reject(routine, "an index range with 0 ≤ first ≤ last < " + std::to_string(n),
           std::to_string(range->first) + " to " + std::to_string(range->last));
  }
  if (const auto* interval = std::get_if<ValueInterval>(&subset)) {
    if (!(interval->low < interval->high)) {
      reject(routine, "an interval with low < high",
             std::to_string(interval->low) + " to " + std::to_string(interval->high));
    }
    if (count != 1)
      reject(routine, "a single matrix, since an interval holds more values of some", describe_shape(n, n, count));
  }
}

/// Solves once, into new arrays. Without vectors, the result's matrices have no columns.
template <class T>
Eigensystem<T> attempt(const Queue& queue, MatrixView<const T> a, bool with_vectors, const EighOptions& options) {
  const auto* const range = std::get_if<IndexRange>(&options.subset);
  const auto* const interval = std::get_if<ValueInterval>(&options.subset);
  const Index length = range != nullptr ? range->last + 1 - range->first : a.rows;
  Eigensystem<T> result{{queue, length, a.count}, {queue, a.rows, with_vectors ? length : 0, a.count}, {}};
  auto& [w, v, report] = result;
  const Vector<Report> reports(queue, a.count);
  const DeviceInput<T> input(queue, a);
  const HeevdOptions call{
      .reports = reports, .triangle = options.triangle, .check = options.check, .seed = options.seed};
  const Event solved = range != nullptr      ? heevd_subset<T>(queue, input.view(), range->first, w, v, call)
                       : !with_vectors       ? heevd_values(queue, input.view(), w, call)
                       : interval != nullptr ? heevd_between<T>(queue, input.view(), *interval, w, v, call)
                                             : heevd<T>(queue, input.view(), w, v, call);
  solved.wait();
  report.members = reports.to_host();
  if (interval != nullptr) {
    const auto [first, last] = range_of(*interval, w.to_host());
    w = Vector<Real<T>>(queue, w.slice(first, last + 1 - first));
    if (with_vectors) v = Matrix<T>(queue, v.columns(first, w.size));
  }
  return result;
}

template <class T>
Eigensystem<T> solve(const char* routine, const Queue& queue, MatrixView<const T> a, bool with_vectors,
                     const EighOptions& options) {
  const cpu::IeeeMode mode;
  expect_square(routine, "a", raw(a));
  expect_subset(routine, options.subset, a.rows, a.count);
  expect_not_recording(routine, queue);
  Eigensystem<T> result = attempt(queue, a, with_vectors, options);
  recover_and_conclude(routine, queue, result.report, [&](const Queue& spare, Index b) {
    const auto second = attempt<T>(spare, fetch_member(queue, spare, a, b), with_vectors,
                                   {.triangle = options.triangle, .subset = options.subset});
    if (second.eigenvalues.size != result.eigenvalues.size) {  // those of an interval
      result.eigenvalues = {queue, second.eigenvalues.size};
      result.eigenvectors = {queue, a.rows, second.eigenvectors.cols};
    }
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
