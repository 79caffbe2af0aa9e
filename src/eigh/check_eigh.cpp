// The check, applied to factors from anywhere.
#include "eigh/check.hpp"
#include "routine/value_level.hpp"
#include "runtime/reports.hpp"
#include "verla/eigen.hpp"

namespace verla {
namespace {

using namespace detail;

template <class T>
BatchReport check(const Queue& queue, MatrixView<const T> a, VectorView<const Real<T>> w, MatrixView<const T> v,
                  const CheckEighOptions& options) {
  constexpr const char* routine = "check_eigh";
  expect_square(routine, "a", raw(a));
  expect_shape(routine, "w", raw(as_columns(w)), a.rows, 1, a.count);
  expect_shape(routine, "v", raw(v), a.rows, a.cols, a.count);
  expect_not_recording(routine, queue);
  if (a.empty()) return summarize(std::vector<Report>(static_cast<std::size_t>(a.count), {Status::ok, 0, 0}));

  const DeviceInput<T> matrix(queue, a);
  const DeviceInput<Real<T>> values(queue, as_columns(w));
  const DeviceInput<T> vectors(queue, v);
  const ClaimedEigensystem<Native<T>> claim{
      {native(matrix.view()), options.triangle}, values.view().column(0), native(vectors.view())};

  using Check = GivenFactorCheck<Native<T>>;
  const Vector<Report> reports(queue, a.count);
  Stream& stream = queue.state().stream();
  const auto work = [&](Report* results, std::byte* memory) {
    Scratch scratch(memory);
    Check(scratch, a.rows, a.count).run(stream, claim, options.seed, results);
  };
  queue.state().submit({routine, {}, {}, reports, a.count, measure<Check>(a.rows, a.count)}, work).wait();
  return summarize(reports.to_host());
}

}  // namespace

template <ReadableScalar T>
BatchReport check_eigh(const Queue& queue, MatrixView<T> a, VectorInput<Real<T>> w, MatrixInput<T> v,
                       const CheckEighOptions& options) {
  return check<std::remove_const_t<T>>(queue, a, w, v, options);
}

#define VERLA_INSTANTIATE(T)                                                                                        \
  template BatchReport check_eigh<T>(const Queue&, MatrixView<T>, VectorInput<Real<T>>, MatrixInput<T>,             \
                                     const CheckEighOptions&);                                                      \
  template BatchReport check_eigh<const T>(const Queue&, MatrixView<const T>, VectorInput<Real<T>>, MatrixInput<T>, \
                                           const CheckEighOptions&);
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla
