// An array from Python, as a view that Verla takes.
#pragma once

#include <nanobind/ndarray.h>

#include <memory>
#include <string>
#include <vector>

#include "verla/verla.hpp"

namespace verla::python {

/// Imported through DLPack. The package has checked that an array may be written before it asks for that.
using Tensor = nanobind::ndarray<nanobind::ro>;

/// Keeps its memory alive. A batch of vectors is held as matrices of one column.
struct Array {
  MatrixView<std::byte> layout;  ///< Strides count elements.
  Type type;
  Tensor source{};
  std::shared_ptr<Buffer> own{};

  /// With `axes` = 2 or 1, the last axes are a matrix or a vector and those before them the batch. With 0, all
  /// entries are one vector.
  static Array of(const Tensor& source, int axes, bool transposed);

  /// Arrays of one shape as batches of vectors, with corresponding entries in the same places.
  static std::vector<Array> entrywise(const std::vector<Tensor>& sources);

  /// Packed and uninitialised, with this shape and type, on the queue's device.
  [[nodiscard]] Array twin(const Queue& queue) const;

  template <class T>
  [[nodiscard]] MatrixView<T> matrices() const {
    expect(type_of<T>);
    const MatrixView<std::byte>& a = layout;
    return {reinterpret_cast<T*>(a.data), a.rows, a.cols, a.row_stride, a.col_stride, a.count, a.batch_stride};
  }

  template <class T>
  [[nodiscard]] VectorView<T> vectors() const {
    return matrices<T>().column(0);
  }

  /// For one packed vector.
  [[nodiscard]] sparse::Span span() const;

  /// For a packed vector of int32, four for each report.
  [[nodiscard]] std::span<Report> reports() const;

  void expect(Type wanted) const;
};

/// Returns visit.template operator()<T>() for the T that the array holds, which has to be one of the seven stored
/// scalars, or without `halves` one of the four.
template <bool halves = false, class Visitor>
auto with_scalar(const Array& array, Visitor visit) {
  using Result = decltype(visit.template operator()<float>());
  return with_type(array.type, [&]<class T>() -> Result {
    if constexpr (Scalar<T> || (halves && HalfScalar<T>)) {
      return visit.template operator()<T>();
    } else {
      throw InvalidArgument("expected floating-point numbers, got " + std::string(to_string(array.type)));
    }
  });
}

/// Queue::copy, for any type.
Event copy_array(const Queue& queue, const Array& from, const Array& to);

}  // namespace verla::python
