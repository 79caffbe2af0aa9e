// The functions of verla/eigen.hpp.
#include "eigh/driver.hpp"
#include "routine/entry.hpp"
#include "runtime/host/ieee_mode.hpp"

namespace verla {
namespace {

using namespace detail;

/// Without vectors, the result's matrices have no columns.
template <class T>
Eigensystem<T> diagonalize(const char* name, const Queue& queue, MatrixView<const T> a, bool with_vectors,
                           const EighOptions& options) {
  const cpu::IeeeMode mode;
  const auto* const interval = std::get_if<ValueInterval>(&options.subset);
  expect_square(name, "a", raw(a));
  expect_value_call(name, queue, a);
  const auto [first, last] = range_of(name, options.subset, a.rows);
  if (interval != nullptr && std::isnan(interval->low)) reject(name, "an interval with low < high", "nan");

  const Index length = last + 1 - first;
  Eigensystem<T> result{{queue, length, a.count}, {queue, a.rows, with_vectors ? length : 0, a.count}, {}};
  auto& [w, v, report] = result;
  Request request(heevd_routine, name, a, w, v);
  request.set("triangle", options.triangle).checked_as(options);
  if (std::holds_alternative<IndexRange>(options.subset)) request.set("first", first);
  if (interval != nullptr) request.set("low", interval->low).set("high", interval->high);
  report = complete_or_throw(queue, request);
  if (interval != nullptr) keep_range(queue, range_of(*interval, w.to_host()), w, v);
  return result;
}

template <class T>
Event start_heevd(const char* name, const Queue& queue, MatrixView<const T> a, VectorView<Real<T>> w, MatrixView<T> v,
                  const HeevdOptions& options, double first = NAN) {
  Request request(heevd_routine, name, a, w, v.cols == 0 ? no_columns<T>(a.rows, a.count) : v);
  return start_with(queue, request.set("triangle", options.triangle).set("first", first), options);
}

}  // namespace

VERLA_API IndexRange detail::range_of(const char* routine, const Subset& subset, Index n) {
  const auto* const range = std::get_if<IndexRange>(&subset);
  if (range == nullptr) return {0, n - 1};
  if (0 <= range->first && range->first <= range->last && range->last < n) return *range;
  reject(routine, "an index range with 0 ≤ first ≤ last < " + std::to_string(n),
         std::to_string(range->first) + " to " + std::to_string(range->last));
}

VERLA_API void detail::expect_interval(const char* routine, ValueInterval interval, Index n, Index count) {
  if (!(interval.low < interval.high))
    reject(routine, "an interval with low < high",
           std::to_string(interval.low) + " to " + std::to_string(interval.high));
  if (count != 1)
    reject(routine, "a single matrix, since an interval holds more values of some", describe_shape(n, n, count));
}

void detail::expect_spectrum(const Request& request, double first, Index length) {
  const Index n = request.rows("a");
  if (!(0 <= first && first <= static_cast<double>(n - length))) {
    request.reject("eigenvalues among the " + std::to_string(n) + " of a",
                   std::to_string(length) + " from number " + std::to_string(std::llround(first)));
  }
  if (request.cols("v") != 0) request.expect_shape("v", n, length);
}

template <ReadableScalar T>
Eigensystem<std::remove_const_t<T>> eigh(const Queue& queue, MatrixView<T> a, const EighOptions& options) {
  return diagonalize<std::remove_const_t<T>>("eigh", queue, a, true, options);
}

template <ReadableScalar T>
Spectrum<std::remove_const_t<T>> eigvalsh(const Queue& queue, MatrixView<T> a, const EighOptions& options) {
  auto result = diagonalize<std::remove_const_t<T>>("eigvalsh", queue, a, false, options);
  return {std::move(result.eigenvalues), std::move(result.report)};
}

template <ReadableScalar T>
BatchReport check_eigh(const Queue& queue, MatrixView<T> a, VectorInput<Real<T>> w, MatrixInput<T> v,
                       const CheckEighOptions& options) {
  return complete_or_throw(
      queue, Request(check_eigh_routine, "check_eigh", a, w, v).set("triangle", options.triangle).checked_as(options));
}

template <Scalar T>
Event heevd(const Queue& queue, MatrixInput<T> a, VectorView<Real<T>> w, MatrixView<T> v, const HeevdOptions& options) {
  if (v.cols == 0) expect_shape("heevd", "v", raw(v), a.rows, a.rows, a.count);
  return start_heevd<T>("heevd", queue, a, w, v, options);
}

template <ReadableScalar T>
Event heevd_values(const Queue& queue, MatrixView<T> a, VectorView<Real<T>> w, const HeevdOptions& options) {
  return start_heevd<std::remove_const_t<T>>("heevd_values", queue, a, w, {}, options);
}

template <Scalar T>
Event heevd_subset(const Queue& queue, MatrixInput<T> a, Index first, VectorView<Real<T>> w, MatrixView<T> v,
                   const HeevdOptions& options) {
  return start_heevd<T>("heevd_subset", queue, a, w, v, options, static_cast<double>(first));
}

template <Scalar T>
Index heevd_scratch_size(const Queue& queue, Index n, Index count) {
  return scratch_size(queue,
                      Request::sized(heevd_routine, __func__, type_of<T>, count, {{'n', n}, {'j', n}, {'c', n}}));
}

template <Scalar T>
Index heevd_values_scratch_size(const Queue& queue, Index n, Index count) {
  return scratch_size(queue, Request::sized(heevd_routine, __func__, type_of<T>, count, {{'n', n}, {'j', n}}));
}

template <Scalar T>
Index heevd_subset_scratch_size(const Queue& queue, Index n, Index vectors, Index count) {
  return scratch_size(
      queue, Request::sized(heevd_routine, __func__, type_of<T>, count, {{'n', n}, {'j', vectors}, {'c', vectors}})
                 .set("first", 0));
}

#define VERLA_INSTANTIATE(T)              \
  VERLA_FOR_READABLE(eigh, T)             \
  VERLA_FOR_READABLE(eigvalsh, T)         \
  VERLA_FOR_READABLE(check_eigh, T)       \
  VERLA_FOR(heevd, T)                     \
  VERLA_FOR_READABLE(heevd_values, T)     \
  VERLA_FOR(heevd_subset, T)              \
  VERLA_FOR(heevd_scratch_size, T)        \
  VERLA_FOR(heevd_values_scratch_size, T) \
  VERLA_FOR(heevd_subset_scratch_size, T)
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla
