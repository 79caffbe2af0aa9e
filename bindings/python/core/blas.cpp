// Vector routines, rotations, the matrix product and the triangular solve. None waits for a GPU.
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

HeldEvent multiply_dense(const HeldQueue& queue, const Array& a, const Array& b, const Array& c, Number alpha,
                         Number beta, Form form_a, Form form_b) {
  return hand_over(queue, with_scalar(a, [&]<class T>() {
                     return gemm<T>(*queue, coefficient<T>(alpha), a.matrices<T>(), b.matrices<T>(),
                                    coefficient<T>(beta), c.matrices<T>(), {.a = form_a, .b = form_b});
                   }));
}

HeldEvent substitute(const HeldQueue& queue, const Array& a, const Array& b, Number alpha, Triangle triangle, Side side,
                     Form form, bool unit_diagonal) {
  return hand_over(queue, with_scalar(a, [&]<class T>() {
                     return trsm<T>(*queue, triangle, coefficient<T>(alpha), a.matrices<T>(), b.matrices<T>(),
                                    {.side = side, .form = form, .unit_diagonal = unit_diagonal});
                   }));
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
  module.def("gemm", multiply_dense, WithoutGil());
  module.def("trsm", substitute, WithoutGil());
}

}  // namespace verla::python
