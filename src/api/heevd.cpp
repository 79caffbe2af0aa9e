// The queue level of the Hermitian eigensolver.
#include "api/arguments.hpp"
#include "api/value_level.hpp"
#include "eigen/hermitian.hpp"
#include "verla/eigen.hpp"

namespace verla {
namespace {

using namespace detail;

template <class T>
Index work_bytes(const char* routine, const Queue& queue, Index n, Index count, bool with_vectors) {
  if (n < 0 || count < 0) reject(routine, "sizes that are not negative", describe_shape(n, n, count));
  if (n == 0 || count == 0) return 0;
  checked_product({n, n, count, sizeof(T)});
  return measure<HermitianSolver<Native<T>>>(queue.state().stream().tuning, n, count, with_vectors);
}

/// `v` is null if only the values are wanted.
template <class T>
Event submit(const char* routine, const Queue& queue, MatrixView<const T> a, VectorView<Real<T>> w,
             const MatrixView<T>* v, const HeevdOptions& options) {
  const Index n = a.rows;
  const bool with_vectors = v != nullptr;
  expect_square(routine, "a", raw(a));
  expect_shape(routine, "w", raw(as_columns(w)), n, 1, a.count);
  if (with_vectors) expect_shape(routine, "v", raw(*v), n, n, a.count);

  const CheckedCall call{routine,         options.after, options.scratch,
                         options.reports, a.count,       work_bytes<T>(routine, queue, n, a.count, with_vectors)};
  Arguments arguments(routine, queue);
  arguments.reads("a", a);
  arguments.writes("w", as_columns(w));
  if (with_vectors) arguments.writes("v", *v, "a");
  arguments.uses(call);

  const HermitianProblem<Native<T>> problem{
      {native(a), options.triangle}, w, native(with_vectors ? *v : MatrixView<T>{}), options.check, options.seed};
  Stream& stream = queue.state().stream();
  return queue.state().submit(call, [=, &stream, tuning = stream.tuning](Report* reports, std::byte* memory) {
    if (n == 0) return report_empty(stream, reports, a.count);
    Scratch scratch(memory);
    HermitianSolver<Native<T>>(scratch, tuning, n, a.count, with_vectors).solve(stream, problem, reports);
  });
}

}  // namespace

template <Scalar T>
Event heevd(const Queue& queue, MatrixInput<T> a, VectorView<Real<T>> w, MatrixView<T> v, const HeevdOptions& options) {
  return submit<T>("heevd", queue, a, w, &v, options);
}

template <ReadableScalar T>
Event heevd_values(const Queue& queue, MatrixView<T> a, VectorView<Real<T>> w, const HeevdOptions& options) {
  return submit<std::remove_const_t<T>>("heevd_values", queue, a, w, nullptr, options);
}

template <Scalar T>
Index heevd_scratch_size(const Queue& queue, Index n, Index count) {
  return CheckedCall::scratch_size(work_bytes<T>("heevd_scratch_size", queue, n, count, true), count);
}

template <Scalar T>
Index heevd_values_scratch_size(const Queue& queue, Index n, Index count) {
  return CheckedCall::scratch_size(work_bytes<T>("heevd_values_scratch_size", queue, n, count, false), count);
}

#define VERLA_INSTANTIATE(T)                                                                                         \
  template Event heevd<T>(const Queue&, MatrixInput<T>, VectorView<Real<T>>, MatrixView<T>, const HeevdOptions&);    \
  template Event heevd_values<T>(const Queue&, MatrixView<T>, VectorView<Real<T>>, const HeevdOptions&);             \
  template Event heevd_values<const T>(const Queue&, MatrixView<const T>, VectorView<Real<T>>, const HeevdOptions&); \
  template Index heevd_scratch_size<T>(const Queue&, Index, Index);                                                  \
  template Index heevd_values_scratch_size<T>(const Queue&, Index, Index);
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla
