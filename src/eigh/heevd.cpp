// The queue level of the Hermitian eigensolver.
#include "eigh/heevd.hpp"

#include "eigh/driver.hpp"
#include "routine/value_level.hpp"
#include "runtime/arguments.hpp"

namespace verla {
namespace {

using namespace detail;

template <class T>
Index work_bytes(const char* routine, const Queue& queue, const EigenSizes& sizes) {
  const auto [n, count, vectors, subset] = sizes;
  if (n < 0 || count < 0) reject(routine, "sizes that are not negative", describe_shape(n, n, count));
  if (vectors < 0 || vectors > n) reject(routine, "0 to " + std::to_string(n) + " vectors", std::to_string(vectors));
  if (n == 0 || count == 0) return 0;
  checked_product({n, n, count, sizeof(T)});
  return measure<HermitianSolver<Native<T>>>(queue.state().stream().tuning, sizes);
}

template <class T>
Index scratch_size(const char* routine, const Queue& queue, const EigenSizes& sizes) {
  return CheckedCall::scratch_size(work_bytes<T>(routine, queue, sizes), sizes.count);
}

/// `v` is null if only the values are wanted. Of an IndexRange only the start counts, and `w` gives the length.
template <class T>
Event submit_heevd(const char* routine, const Queue& queue, MatrixView<const T> a, VectorView<Real<T>> w,
                   const MatrixView<T>* v, const HeevdOptions& options, const Subset& subset = {}) {
  const Index n = a.rows;
  const auto* const range = std::get_if<IndexRange>(&subset);
  const Index length = range != nullptr ? w.size : n;
  expect_square(routine, "a", raw(a));
  expect_shape(routine, "w", raw(as_columns(w)), length, 1, a.count);
  if (range != nullptr && (range->first < 0 || range->first > n - length)) {
    reject(routine, "eigenvalues among the " + std::to_string(n) + " of a",
           std::to_string(length) + " from number " + std::to_string(range->first));
  }
  if (v != nullptr) expect_shape(routine, "v", raw(*v), n, length, a.count);

  const EigenSizes sizes{n, a.count, v != nullptr ? length : 0, !std::holds_alternative<std::monostate>(subset)};
  const CheckedCall call{routine,         options.after, options.scratch,
                         options.reports, a.count,       work_bytes<T>(routine, queue, sizes)};
  Arguments arguments(routine, queue);
  arguments.reads("a", a);
  arguments.writes("w", as_columns(w));
  if (v != nullptr) arguments.writes("v", *v, sizes.subset ? nullptr : "a");
  arguments.uses(call);

  HermitianProblem<Native<T>> problem{
      {native(a), options.triangle}, w, native(v != nullptr ? *v : MatrixView<T>{}), options.check, options.seed};
  if (range != nullptr) problem.first = range->first;
  if (const auto* interval = std::get_if<ValueInterval>(&subset)) problem.interval = *interval;
  Stream& stream = queue.state().stream();
  return queue.state().submit(call, [=, &stream, tuning = stream.tuning](Report* reports, std::byte* memory) {
    if (n == 0) return report_empty(stream, reports, a.count);
    Scratch scratch(memory);
    HermitianSolver<Native<T>>(scratch, tuning, sizes).solve(stream, problem, reports);
  });
}

}  // namespace

template <Scalar T>
Event heevd(const Queue& queue, MatrixInput<T> a, VectorView<Real<T>> w, MatrixView<T> v, const HeevdOptions& options) {
  return submit_heevd<T>("heevd", queue, a, w, &v, options);
}

template <ReadableScalar T>
Event heevd_values(const Queue& queue, MatrixView<T> a, VectorView<Real<T>> w, const HeevdOptions& options) {
  return submit_heevd<std::remove_const_t<T>>("heevd_values", queue, a, w, nullptr, options);
}

template <Scalar T>
Event heevd_subset(const Queue& queue, MatrixInput<T> a, Index first, VectorView<Real<T>> w, MatrixView<T> v,
                   const HeevdOptions& options) {
  return submit_heevd<T>("heevd_subset", queue, a, w, v.cols == 0 ? nullptr : &v, options, IndexRange{first, first});
}

template <class T>
Event detail::heevd_between(const Queue& queue, MatrixView<const T> a, ValueInterval interval, VectorView<Real<T>> w,
                            MatrixView<T> v, const HeevdOptions& options) {
  return submit_heevd<T>("eigh", queue, a, w, &v, options, interval);
}

template <Scalar T>
Index heevd_scratch_size(const Queue& queue, Index n, Index count) {
  return scratch_size<T>("heevd_scratch_size", queue, {n, count, n});
}

template <Scalar T>
Index heevd_values_scratch_size(const Queue& queue, Index n, Index count) {
  return scratch_size<T>("heevd_values_scratch_size", queue, {n, count, 0});
}

template <Scalar T>
Index heevd_subset_scratch_size(const Queue& queue, Index n, Index vectors, Index count) {
  return scratch_size<T>("heevd_subset_scratch_size", queue, {n, count, vectors, true});
}

#define VERLA_INSTANTIATE(T)                                                                                         \
  template Event heevd<T>(const Queue&, MatrixInput<T>, VectorView<Real<T>>, MatrixView<T>, const HeevdOptions&);    \
  template Event heevd_values<T>(const Queue&, MatrixView<T>, VectorView<Real<T>>, const HeevdOptions&);             \
  template Event heevd_values<const T>(const Queue&, MatrixView<const T>, VectorView<Real<T>>, const HeevdOptions&); \
  template Event heevd_subset<T>(const Queue&, MatrixInput<T>, Index, VectorView<Real<T>>, MatrixView<T>,            \
                                 const HeevdOptions&);                                                               \
  template Event detail::heevd_between<T>(const Queue&, MatrixView<const T>, ValueInterval, VectorView<Real<T>>,     \
                                          MatrixView<T>, const HeevdOptions&);                                       \
  template Index heevd_scratch_size<T>(const Queue&, Index, Index);                                                  \
  template Index heevd_values_scratch_size<T>(const Queue&, Index, Index);                                           \
  template Index heevd_subset_scratch_size<T>(const Queue&, Index, Index, Index);
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla
