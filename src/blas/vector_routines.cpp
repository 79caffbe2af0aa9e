// The vector routines and plane rotations of verla/blas.hpp.
#include <bit>

#include "blas/reduction_tree.hpp"
#include "runtime/arguments.hpp"
#include "runtime/host/ieee_mode.hpp"
#include "verla/blas.hpp"

namespace verla {
namespace {

using namespace detail;

template <class T>
VectorView<Native<T>> native_vectors(VectorView<T> x) {
  return native(as_columns(x)).column(0);
}

template <class T>
Coefficient<Native<T>> coefficient(T value) {
  return {std::real(value), std::imag(value)};
}

template <class T, class U>
void expect_like(const char* routine, const char* name, VectorView<T> view, VectorView<U> model) {
  expect_shape(routine, name, raw(as_columns(view)), model.size, 1, model.count);
}

template <class Job>
Event submit_job(const Queue& queue, const Ordering& ordering, bool empty, const Job& job) {
  return queue.state().submit(ordering.after, 0, [=, &stream = queue.state().stream()](std::byte*) {
    if (!empty) stream.run(job);
  });
}

/// An update of one vector is given it as both x and y.
template <class T, class Update>
Event submit_update(const char* routine, const Queue& queue, VectorView<T> x, VectorView<T> y, const Update& update,
                    const Ordering& ordering) {
  Arguments arguments(routine, queue);
  if constexpr (Update::writes_x) {
    arguments.writes("x", as_columns(x));
  } else {
    arguments.reads("x", as_columns(x));
  }
  if constexpr (Update::writes_y) {
    expect_like(routine, "y", y, x);
    arguments.writes("y", as_columns(y), Update::writes_x ? nullptr : "x");
  }
  return submit_job(queue, ordering, x.empty(), UpdateEntries<Update>{update, native_vectors(x), native_vectors(y)});
}

/// For an update that declares that it never writes x.
template <class T>
VectorView<T> without_const(VectorView<const T> x) {
  return {const_cast<T*>(x.data), x.size, x.stride, x.count, x.batch_stride};
}

/// A reduction of one vector is given it as both x and y.
template <class Total, class T, class Result>
Event submit_reduction(const char* routine, const Queue& queue, VectorView<const T> x, VectorView<const T> y,
                       bool conjugate_x, VectorView<Result> result, const Ordering& ordering) {
  Arguments arguments(routine, queue);
  arguments.reads("x", as_columns(x));
  if constexpr (Total::reads_y) {
    expect_like(routine, "y", y, x);
    arguments.reads("y", as_columns(y));
  }
  expect_shape(routine, "result", raw(as_columns(result)), x.count, 1, 1);
  arguments.writes("result", as_columns(result));

  if (x.size == 0) x = y = contiguous<const T>(nullptr, 0, x.count);  // whose strides were free to be anything
  const Index runs = greater(Index{1}, divide_up(x.size, entries_per_run<T>));
  const Index bytes = measure<ReductionTree<Total>>(runs, x.count);
  return queue.state().submit(ordering.after, bytes, [=, &stream = queue.state().stream()](std::byte* memory) {
    if (x.count == 0) return;
    Scratch scratch(memory);
    const ReductionTree<Total> tree(scratch, runs, x.count);
    tree.reduce(stream, native_vectors(x), native_vectors(y), conjugate_x, native_vectors(result));
  });
}

template <class T>
using PartOf = Real<Computed<T>>;

template <class T>
using ComputedVectors = VectorView<Computed<T>>;

template <class T>
using PartVectors = VectorView<PartOf<T>>;

template <class T>
using Unqualified = std::remove_const_t<T>;

}  // namespace

template <StoredScalar T>
Event rot(const Queue& queue, VectorView<T> x, VectorView<T> y, PartOf<T> c, Computed<T> s, const Ordering& ordering) {
  return submit_update("rot", queue, x, y, Rotate<Native<T>>{{}, c, coefficient(s), 1}, ordering);
}

template <StoredScalar T>
Event reflect(const Queue& queue, VectorView<T> x, VectorView<T> y, PartOf<T> c, Computed<T> s,
              const Ordering& ordering) {
  return submit_update("reflect", queue, x, y, Rotate<Native<T>>{{}, c, coefficient(s), -1}, ordering);
}

template <StoredScalar T>
Event axpy(const Queue& queue, Computed<T> alpha, VectorInput<T> x, VectorView<T> y, const Ordering& ordering) {
  return submit_update("axpy", queue, without_const(x), y, AddMultiple<Native<T>>{{}, coefficient(alpha)}, ordering);
}

template <StoredScalar T>
Event scal(const Queue& queue, Computed<T> alpha, VectorView<T> x, const Ordering& ordering) {
  return submit_update("scal", queue, x, x, Rescale<Native<T>>{{}, coefficient(alpha)}, ordering);
}

template <StoredScalar T>
Event copy(const Queue& queue, VectorInput<T> x, VectorView<T> y, const Ordering& ordering) {
  return submit_update("copy", queue, without_const(x), y, Assign<Native<T>>{}, ordering);
}

template <StoredScalar T>
// NOLINTNEXTLINE(bugprone-exception-escape): the swap of BLAS, not of the language
Event swap(const Queue& queue, VectorView<T> x, VectorView<T> y, const Ordering& ordering) {
  return submit_update("swap", queue, x, y, Exchange<Native<T>>{}, ordering);
}

template <ReadableStoredScalar T>
Event dot(const Queue& queue, VectorView<T> x, VectorInput<T> y, ComputedVectors<T> result, const Ordering& ordering) {
  return submit_reduction<ProductTotal<Native<Computed<T>>>, Unqualified<T>>("dot", queue, x, y, false, result,
                                                                             ordering);
}

template <ReadableStoredScalar T>
Event dotc(const Queue& queue, VectorView<T> x, VectorInput<T> y, ComputedVectors<T> result, const Ordering& ordering) {
  return submit_reduction<ProductTotal<Native<Computed<T>>>, Unqualified<T>>("dotc", queue, x, y, true, result,
                                                                             ordering);
}

template <ReadableStoredScalar T>
Event nrm2(const Queue& queue, VectorView<T> x, PartVectors<T> result, const Ordering& ordering) {
  return submit_reduction<SquareTotal<PartOf<T>>, Unqualified<T>>("nrm2", queue, x, x, false, result, ordering);
}

template <ReadableStoredScalar T>
Event asum(const Queue& queue, VectorView<T> x, PartVectors<T> result, const Ordering& ordering) {
  return submit_reduction<SizeTotal<PartOf<T>>, Unqualified<T>>("asum", queue, x, x, false, result, ordering);
}

template <ReadableStoredScalar T>
Event iamax(const Queue& queue, VectorView<T> x, VectorView<Index> result, const Ordering& ordering) {
  return submit_reduction<LargestEntry<PartOf<T>>, Unqualified<T>>("iamax", queue, x, x, false, result, ordering);
}

template <StoredScalar T>
Rotation<T> rotg(T a, T b) {
  using S = Native<T>;
  return cpu::in_ieee_mode([&]() -> Rotation<T> {
    const auto [c, s, r] = make_givens(widen(std::bit_cast<S>(a)), widen(std::bit_cast<S>(b)));
    return {c, std::bit_cast<Computed<T>>(s), std::bit_cast<T>(narrow<S>(r))};
  });
}

template <StoredScalar T>
Event rotg(const Queue& queue, VectorInput<T> a, VectorInput<T> b, PartVectors<T> c, ComputedVectors<T> s,
           VectorView<T> r, const Ordering& ordering) {
  Arguments arguments("rotg", queue);
  arguments.reads("a", as_columns(a));
  expect_like("rotg", "b", b, a);
  expect_like("rotg", "c", c, a);
  expect_like("rotg", "s", s, a);
  expect_like("rotg", "r", r, a);
  arguments.reads("b", as_columns(b));
  arguments.writes("c", as_columns(c));
  arguments.writes("s", as_columns(s));
  arguments.writes("r", as_columns(r), "a");
  return submit_job(
      queue, ordering, a.empty(),
      MakeRotations<Native<T>>{native_vectors(a), native_vectors(b), c, native_vectors(s), native_vectors(r)});
}

#define VERLA_INSTANTIATE_REDUCTIONS(T)                                                                     \
  template Event dot<T>(const Queue&, VectorView<T>, VectorInput<T>, ComputedVectors<T>, const Ordering&);  \
  template Event dotc<T>(const Queue&, VectorView<T>, VectorInput<T>, ComputedVectors<T>, const Ordering&); \
  template Event nrm2<T>(const Queue&, VectorView<T>, PartVectors<T>, const Ordering&);                     \
  template Event asum<T>(const Queue&, VectorView<T>, PartVectors<T>, const Ordering&);                     \
  template Event iamax<T>(const Queue&, VectorView<T>, VectorView<Index>, const Ordering&);

#define VERLA_INSTANTIATE(T)                                                                                      \
  template Event rot<T>(const Queue&, VectorView<T>, VectorView<T>, PartOf<T>, Computed<T>, const Ordering&);     \
  template Event reflect<T>(const Queue&, VectorView<T>, VectorView<T>, PartOf<T>, Computed<T>, const Ordering&); \
  template Event axpy<T>(const Queue&, Computed<T>, VectorInput<T>, VectorView<T>, const Ordering&);              \
  template Event scal<T>(const Queue&, Computed<T>, VectorView<T>, const Ordering&);                              \
  template Event copy<T>(const Queue&, VectorInput<T>, VectorView<T>, const Ordering&);                           \
  template Event swap<T>(const Queue&, VectorView<T>, VectorView<T>, const Ordering&);                            \
  template Rotation<T> rotg<T>(T, T);                                                                             \
  template Event rotg<T>(const Queue&, VectorInput<T>, VectorInput<T>, PartVectors<T>, ComputedVectors<T>,        \
                         VectorView<T>, const Ordering&);                                                         \
  VERLA_INSTANTIATE_REDUCTIONS(T)                                                                                 \
  VERLA_INSTANTIATE_REDUCTIONS(const T)
VERLA_FOR_EACH_PUBLIC_SCALAR(VERLA_INSTANTIATE)
VERLA_INSTANTIATE(Float16)
VERLA_INSTANTIATE(BFloat16)
VERLA_INSTANTIATE(Complex32)
#undef VERLA_INSTANTIATE_REDUCTIONS
#undef VERLA_INSTANTIATE

}  // namespace verla
