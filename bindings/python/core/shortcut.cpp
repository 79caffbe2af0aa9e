// eigh of one small matrix in host memory, run on the caller's thread with the GIL held. A queue, its events and
// the general views would take several times as long as a 3×3.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include "library/routines.hpp"
#include "module.hpp"
#include "routine/request.hpp"
#include "runtime/queue_state.hpp"

namespace verla::python {
namespace {

/// The memory of an array, for as long as this lasts.
class HeldBuffer {
 public:
  HeldBuffer(nb::handle array, int flags) {
    if (!array.is_none() && PyObject_GetBuffer(array.ptr(), &view, flags) != 0) throw nb::python_error();
  }
  HeldBuffer(const HeldBuffer&) = delete;
  HeldBuffer& operator=(const HeldBuffer&) = delete;
  ~HeldBuffer() { PyBuffer_Release(&view); }

  Py_buffer view{};
};

/// The rule of _rules/phases.py: in each column, the entry that is largest after a tilt becomes real and positive.
template <class R>
void fix_phases(std::complex<R>* v, Index n, double tilt) {
  const auto fall = static_cast<R>(std::exp(-2 * tilt / static_cast<double>(std::max<Index>(n - 1, 1))));
  for (std::complex<R>* column = v; column < v + n * n; column += n) {
    Index place = 0;
    R best = 0;
    R weight = 1;
    for (Index i = 0; i < n; ++i, weight *= fall) {
      const R size = weight * (column[i].real() * column[i].real() + column[i].imag() * column[i].imag());
      place = size > best ? i : place;
      best = std::max(best, size);
    }
    const R size = std::abs(column[place]);
    const std::complex<R> factor = std::conj(column[place]) / size;
    for (Index i = 0; i < n; ++i) column[i] = i == place ? size : column[i] * factor;
  }
}

/// heevd for one order, type and triangle. Each call says whether it has an answer; if not, the usual route will say
/// why. The outputs are packed, by columns, and the caller vouches for all sizes and types.
class EighShortcut {
 public:
  EighShortcut(Index n, bool is_single, bool is_complex, int triangle, bool with_vectors, std::optional<double> tilt)
      : queue_(Device::cpu(), {.threads = 1, .blocking = true}),
        request_(detail::find_routine("heevd")),
        tilt_(with_vectors ? tilt : std::nullopt) {
    const Type real = is_single ? Type::float32 : Type::float64;
    const Type type = !is_complex ? real : is_single ? Type::complex64 : Type::complex128;
    request_.operands = {AnyView{column_major<std::byte>(nullptr, n, n), type},
                         AnyView{column_major<std::byte>(nullptr, n, 1), real},
                         AnyView{column_major<std::byte>(nullptr, n, with_vectors ? n : 0), type}};
    request_.set("triangle", triangle).validate();
    solve_ = request_.routine->solvers.at(static_cast<std::size_t>(type) - static_cast<std::size_t>(Type::float32));
    detail::Scratch measured;
    solve_(measured, {nullptr, queue_.state().stream().tuning, nullptr}, request_);
    if (measured.size() > 0) throw InvalidArgument("expected an order that needs no scratch");
  }

  /// The strides count entries.
  [[nodiscard]] bool on_addresses(std::uintptr_t a, std::pair<Index, Index> strides, std::uintptr_t w,
                                  std::uintptr_t v) const {
    if (a == 0 || a % size_of(real_type(request_.type())) != 0) return false;
    detail::Request request = request_;
    request.operands[0].layout.data = std::bit_cast<std::byte*>(a);
    std::tie(request.operands[0].layout.row_stride, request.operands[0].layout.col_stride) = strides;
    request.operands[1].layout.data = std::bit_cast<std::byte*>(w);
    request.operands[2].layout.data = std::bit_cast<std::byte*>(v);
    const detail::cpu::IeeeMode mode;
    detail::Stream& stream = queue_.state().stream();
    detail::Scratch none;
    Report report;
    solve_(none, {&stream, stream.tuning, &report}, request);
    if (report.status != Status::ok) return false;
    const Index n = request.operands[0].layout.rows;
    if (tilt_ && request.type() == Type::complex64) fix_phases(std::bit_cast<std::complex<float>*>(v), n, *tilt_);
    if (tilt_ && request.type() == Type::complex128) fix_phases(std::bit_cast<std::complex<double>*>(v), n, *tilt_);
    return true;
  }

  [[nodiscard]] bool on_arrays(nb::handle a, nb::handle w, nb::handle v) const {
    const HeldBuffer matrix(a, PyBUF_STRIDES);
    const HeldBuffer values(w, PyBUF_STRIDES | PyBUF_WRITABLE);
    const HeldBuffer vectors(v, PyBUF_STRIDES | PyBUF_WRITABLE);
    const Index size = size_of(request_.type());
    const Py_ssize_t* const strides = matrix.view.strides;
    const auto address = [](const HeldBuffer& held) { return std::bit_cast<std::uintptr_t>(held.view.buf); };
    return matrix.view.ndim == 2 && strides[0] % size == 0 && strides[1] % size == 0 &&
           on_addresses(address(matrix), {strides[0] / size, strides[1] / size}, address(values), address(vectors));
  }

 private:
  Queue queue_;
  detail::Request request_;
  std::optional<double> tilt_;  // if phases are to be fixed
  detail::Routine::Solver solve_ = nullptr;
};

}  // namespace

void bind_shortcut(nb::module_& module) {
  const nb::arg given;
  const auto optional = nb::arg().none();
  nb::class_<EighShortcut>(module, "EighShortcut")
      .def(nb::init<Index, bool, bool, int, bool, std::optional<double>>(), given, given, given, given, given, optional)
      .def("on_addresses", &EighShortcut::on_addresses)
      .def("on_arrays", &EighShortcut::on_arrays, given, given, optional);
}

}  // namespace verla::python
