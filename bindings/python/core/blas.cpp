// Vector routines and rotations. None waits for a GPU.
#include "module.hpp"

namespace verla::python {
namespace {

using Number = std::complex<double>;

template <class T>
Computed<T> coefficient(Number value) {
  if constexpr (is_complex<Computed<T>>) {
    return Computed<T>(value);
  } else {
    if (value.imag() != 0) throw InvalidArgument("expected a real coefficient for real arrays, got a complex one");
    return static_cast<Computed<T>>(value.real());
  }
}

/// Calls `routine` for the stored scalar of x.
template <class Routine>
HeldEvent launch(const HeldQueue& queue, const Array& x, Routine routine) {
  return hand_over(queue, with_scalar<true>(x, routine));
}

HeldEvent turn(const HeldQueue& queue, const Array& x, const Array& y, double c, Number s, bool reflection) {
  return launch(queue, x, [&]<class T>() {
    const auto routine = reflection ? reflect<T> : rot<T>;
    return routine(*queue, x.vectors<T>(), y.vectors<T>(), static_cast<Real<Computed<T>>>(c), coefficient<T>(s), {});
  });
}

HeldEvent make_rotations(const HeldQueue& queue, const Array& a, const Array& b, const Array& c, const Array& s,
                         const Array& r) {
  return launch(queue, a, [&]<class T>() {
    return rotg(*queue, a.vectors<T>(), b.vectors<T>(), c.vectors<Real<Computed<T>>>(), s.vectors<Computed<T>>(),
                r.vectors<T>());
  });
}

HeldEvent add_multiple(const HeldQueue& queue, const Array& x, const Array& y, Number alpha) {
  return launch(queue, x,
                [&]<class T>() { return axpy(*queue, coefficient<T>(alpha), x.vectors<T>(), y.vectors<T>()); });
}

HeldEvent scale(const HeldQueue& queue, const Array& x, Number alpha) {
  return launch(queue, x, [&]<class T>() { return scal(*queue, coefficient<T>(alpha), x.vectors<T>()); });
}

HeldEvent exchange(const HeldQueue& queue, const Array& x, const Array& y) {
  return launch(queue, x, [&]<class T>() { return verla::swap(*queue, x.vectors<T>(), y.vectors<T>()); });
}

HeldEvent inner_product(const HeldQueue& queue, const Array& x, const Array& y, const Array& result, bool conjugated) {
  return launch(queue, x, [&]<class T>() {
    const auto routine = conjugated ? dotc<T> : dot<T>;
    return routine(*queue, x.vectors<T>(), y.vectors<T>(), result.vectors<Computed<T>>(), {});
  });
}

HeldEvent magnitude(const HeldQueue& queue, const Array& x, const Array& result, bool euclidean) {
  return launch(queue, x, [&]<class T>() {
    const auto routine = euclidean ? nrm2<T> : asum<T>;
    return routine(*queue, x.vectors<T>(), result.vectors<Real<Computed<T>>>(), {});
  });
}

HeldEvent find_largest(const HeldQueue& queue, const Array& x, const Array& result) {
  return launch(queue, x, [&]<class T>() { return iamax(*queue, x.vectors<T>(), result.vectors<Index>()); });
}

}  // namespace

void bind_blas(nb::module_& module) {
  module.def("turn", turn, WithoutGil());
  module.def("rotg", make_rotations, WithoutGil());
  module.def("axpy", add_multiple, WithoutGil());
  module.def("scal", scale, WithoutGil());
  module.def("swap", exchange, WithoutGil());
  module.def("dot", inner_product, WithoutGil());
  module.def("norm", magnitude, WithoutGil());
  module.def("iamax", find_largest, WithoutGil());
}

}  // namespace verla::python
