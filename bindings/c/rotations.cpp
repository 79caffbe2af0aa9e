// The C API's plane rotations.
#include "call.hpp"
#include "verla/blas.hpp"

namespace verla::c {
namespace {

void turn(const Call& call, const Queue& queue, const verla_view* x, const verla_view* y, double c,
          std::complex<double> s, bool reflects) {
  const Operand first = call.vector("x", x);
  const Operand second = call.vector("y", y, first.type);
  if (s.imag() != 0 && !holds_complex(first.type)) call.reject("a real s for real vectors", "a complex one");
  call.expect_apart({}, {first, second});
  const Staged xs(queue, first);
  const Staged ys(queue, second);
  with_type(first.type, [&]<class T>() {
    if constexpr (StoredScalar<T>) {
      using Sine = Computed<T>;
      const auto sine = static_cast<Sine>(std::get<is_complex<Sine>>(std::pair(s.real(), s)));
      const auto routine = reflects ? reflect<T> : rot<T>;
      routine(queue, xs.as<T>().column(0), ys.as<T>().column(0), static_cast<Real<Sine>>(c), sine, {}).wait();
    } else {
      call.reject("a floating-point type", std::string(to_string(first.type)));
    }
  });
  xs.deliver();
  ys.deliver();
}

}  // namespace
}  // namespace verla::c

verla_status verla_rotate(verla_queue* queue, const verla_view* x, const verla_view* y, double c, double s_real,
                          double s_imag) {
  return verla::c::Call::run(__func__, [&](const verla::c::Call& call) {
    verla::c::turn(call, call.queue(queue), x, y, c, {s_real, s_imag}, false);
  });
}

verla_status verla_reflect(verla_queue* queue, const verla_view* x, const verla_view* y, double c, double s_real,
                           double s_imag) {
  return verla::c::Call::run(__func__, [&](const verla::c::Call& call) {
    verla::c::turn(call, call.queue(queue), x, y, c, {s_real, s_imag}, true);
  });
}
