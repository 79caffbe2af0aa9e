// The functions of verla/eig.hpp.
#include "eig/drivers.hpp"
#include "routine/entry.hpp"
#include "verla/eig.hpp"

namespace verla {
namespace {

using namespace detail;

/// An output without memory is not wanted.
template <class T, class Options>
Request geev_request(const char* caller, MatrixView<T> a, VectorView<ComplexOf<T>> values,
                     MatrixView<ComplexOf<T>> right, MatrixView<ComplexOf<T>> left, VectorView<Real<T>> conditions,
                     const Options& options) {
  for (auto* side : {&right, &left}) {
    if (side->data == nullptr && side->cols == 0) *side = no_columns<ComplexOf<T>>(a.rows, a.count);
  }
  if (conditions.data == nullptr && conditions.size == 0) conditions.count = a.count;
  return Request(geev_routine, caller, a, values, right, left, conditions)
      .set("balance", options.balance)
      .set("allow_defective", options.allow_defective)
      .checked_as(options);
}

}  // namespace

template <ReadableScalar T>
Hessenberg<std::remove_const_t<T>> hessenberg(const Queue& queue, MatrixView<T> a, const SchurOptions& options) {
  expect_value_call(__func__, queue, a);
  Hessenberg<std::remove_const_t<T>> result{{queue, a.rows, a.cols, a.count}, {queue, a.rows, a.cols, a.count}, {}};
  result.report = complete_or_throw(queue, Request(gehrd_routine, __func__, a, result.h, result.q).checked_as(options));
  return result;
}

template <ReadableScalar T>
Schur<std::remove_const_t<T>> schur(const Queue& queue, MatrixView<T> a, const SchurOptions& options) {
  expect_value_call(__func__, queue, a);
  Schur<std::remove_const_t<T>> result{
      {queue, a.rows, a.cols, a.count}, {queue, a.rows, a.cols, a.count}, {queue, a.rows, a.count}, {}};
  result.report = complete_or_throw(
      queue, Request(gees_routine, __func__, a, result.t, result.q, result.values).checked_as(options));
  return result;
}

template <ReadableScalar T>
Eig<std::remove_const_t<T>> eig(const Queue& queue, MatrixView<T> a, const EigOptions& options) {
  expect_value_call(__func__, queue, a);
  Eig<std::remove_const_t<T>> result{{queue, a.rows, a.count},
                                     {queue, a.rows, a.cols, a.count},
                                     {queue, a.rows, options.left ? a.cols : 0, a.count},
                                     {queue, options.conditions ? a.rows : 0, a.count},
                                     {}};
  result.report = complete_or_throw(
      queue, geev_request(__func__, a, result.values, result.vectors, result.left_vectors, result.conditions, options));
  return result;
}

template <ReadableScalar T>
Eigenvalues<Real<T>> eigvals(const Queue& queue, MatrixView<T> a, const EigOptions& options) {
  expect_value_call(__func__, queue, a);
  Eigenvalues<Real<T>> result{{queue, a.rows, a.count}, {}};
  result.report = complete_or_throw(queue, geev_request(__func__, a, result.values, {}, {}, {}, options));
  return result;
}

template <Scalar T>
Event gehrd(const Queue& queue, MatrixInput<T> a, MatrixView<T> h, MatrixView<T> q, const GeesOptions& options) {
  return start_with(queue, {gehrd_routine, __func__, a, h, q}, options);
}

template <Scalar T>
Event gees(const Queue& queue, MatrixInput<T> a, MatrixView<T> t, MatrixView<T> q, VectorView<ComplexOf<T>> values,
           const GeesOptions& options) {
  return start_with(queue, {gees_routine, __func__, a, t, q, values}, options);
}

template <Scalar T>
Event trsen(const Queue& queue, MatrixInput<T> t, VectorView<const Index> selected, MatrixView<T> s, MatrixView<T> z,
            VectorView<ComplexOf<T>> values, const GeesOptions& options) {
  return start_with(queue, {trsen_routine, __func__, t, selected, s, z, values}, options);
}

template <ReadableScalar T>
Event geev(const Queue& queue, MatrixView<T> a, VectorView<ComplexOf<T>> values, MatrixView<ComplexOf<T>> vectors,
           const GeevOptions<std::remove_const_t<T>>& options) {
  return start_with(
      queue, geev_request(__func__, a, values, vectors, options.left_vectors, options.conditions, options), options);
}

template <Scalar T>
Index gehrd_scratch_size(const Queue& queue, Index order, Index count) {
  return scratch_size(queue, Request::sized(gehrd_routine, __func__, type_of<T>, count, {{'n', order}}));
}

template <Scalar T>
Index gees_scratch_size(const Queue& queue, Index order, Index count) {
  return std::max(scratch_size(queue, Request::sized(gees_routine, __func__, type_of<T>, count, {{'n', order}})),
                  scratch_size(queue, Request::sized(trsen_routine, __func__, type_of<T>, count, {{'n', order}})));
}

template <Scalar T>
Index geev_scratch_size(const Queue& queue, Index order, Index count) {
  return scratch_size(queue, Request::sized(geev_routine, __func__, type_of<T>, count, {{'n', order}}));
}

#define VERLA_INSTANTIATE(T)        \
  VERLA_FOR_READABLE(hessenberg, T) \
  VERLA_FOR_READABLE(schur, T)      \
  VERLA_FOR_READABLE(eig, T)        \
  VERLA_FOR_READABLE(eigvals, T)    \
  VERLA_FOR_READABLE(geev, T)       \
  VERLA_FOR(gehrd, T)               \
  VERLA_FOR(gees, T)                \
  VERLA_FOR(trsen, T)               \
  VERLA_FOR(gehrd_scratch_size, T)  \
  VERLA_FOR(gees_scratch_size, T)   \
  VERLA_FOR(geev_scratch_size, T)
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
#undef VERLA_INSTANTIATE

}  // namespace verla
