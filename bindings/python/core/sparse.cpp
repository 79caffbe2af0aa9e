// Sparse matrices. Making one waits; the calls that return an Event do not wait for a GPU.
#include "module.hpp"

namespace verla::python {
namespace {

using sparse::Format;
using sparse::Map;
using sparse::Operation;
using sparse::Transposition;
using HeldMatrix = ForkSafe<sparse::Matrix>;

sparse::DenseInput dense_input(const Array& a) { return {a.layout, a.type}; }
sparse::DenseOutput dense_output(const Array& a) { return {a.layout, a.type}; }

HeldMatrix make_sparse(const HeldQueue& queue, Format format, Index rows, Index cols, const Array& values,
                       const Array& inner, const Array& outer, bool copied) {
  const auto make = copied ? sparse::Matrix::copy : sparse::Matrix::borrow;
  return HeldMatrix(make(*queue, {format, rows, cols, outer.span(), inner.span(), values.span()}));
}

/// The values, and the inner and outer indices, each with its length and type. They live as long as the matrix.
auto stored_arrays(const HeldMatrix& a) {
  std::vector<std::tuple<Array, Index, std::string_view>> arrays;
  for (const sparse::Span& part : {a->view().values, a->view().inner, a->view().outer}) {
    auto* const data = static_cast<std::byte*>(const_cast<void*>(part.data));
    arrays.emplace_back(Array{column_major(data, part.size, 1), part.type}, part.size, to_string(part.type));
  }
  return arrays;
}

/// The length and the type.
std::tuple<Index, std::string_view> describe_result(const HeldMatrix& a, Operation operation, std::optional<int> axis,
                                                    Map map) {
  const sparse::Reduction reduction{operation, axis, map};
  return {result_size(*a, reduction), to_string(result_type(a->view().values.type, reduction))};
}

HeldEvent reduce_sparse(const HeldMatrix& a, const HeldQueue& queue, const Array& result, Operation operation,
                        std::optional<int> axis, Map map) {
  return hand_over(queue, reduce(*queue, *a, {operation, axis, map}, dense_output(result)));
}

HeldEvent multiply_sparse(const HeldMatrix& a, const HeldQueue& queue, const Array& x, const Array& y,
                          Transposition op) {
  return hand_over(queue, multiply(*queue, *a, op, dense_input(x), dense_output(y)));
}

HeldEvent expand(const HeldMatrix& a, const HeldQueue& queue, const Array& dense) {
  return hand_over(queue, to_dense(*queue, *a, dense_output(dense)));
}

HeldMatrix compress(const HeldQueue& queue, const Array& dense, Format format) {
  return HeldMatrix(from_dense(*queue, dense_input(dense), sparse::Storage{format}));
}

HeldMatrix reformat(const HeldMatrix& a, const HeldQueue& queue, Format format) {
  return HeldMatrix(convert(*queue, *a, {format}));
}

}  // namespace

void bind_sparse(nb::module_& module) {
  bind_named(module, "Operation", Operation::count_nonzero);
  bind_named(module, "Map", Map::exp);
  nb::enum_<Format>(module, "Format")
      .value("csr", Format::csr)
      .value("csc", Format::csc)
      .value("coo", Format::coo)
      .value("vector", Format::vector);
  nb::enum_<Transposition>(module, "Transposition")
      .value("plain", Transposition::none)
      .value("transposed", Transposition::transpose)
      .value("adjoint", Transposition::conjugate_transpose);

  const nb::arg given;
  const auto optional = nb::arg().none();
  nb::class_<HeldMatrix>(module, "SparseMatrix")
      .def_static("make", make_sparse, WithoutGil())
      .def_static("from_dense", compress, WithoutGil())
      .def("convert", reformat, WithoutGil())
      .def("entries", [](const HeldMatrix& a) { return a->view().values.size; })
      .def("is_canonical", [](const HeldMatrix& a) { return a->is_canonical(); })
      .def("arrays", stored_arrays)
      .def("describe_result", describe_result, given, optional, given)
      .def("reduce", reduce_sparse, given, given, given, optional, given, WithoutGil())
      .def("multiply", multiply_sparse, WithoutGil())
      .def("to_dense", expand, WithoutGil());
}

}  // namespace verla::python
