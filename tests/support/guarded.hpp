// Memory on a queue's device with canaries before it, after it and in all its padding.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "verify/specimens/dense.hpp"
#include "verla/any_view.hpp"
#include "verla/array.hpp"

namespace verla::testing {

using namespace specimens;

enum class Layout : std::uint8_t {
  column_major,
  row_major,
  padded_columns,  ///< Gaps between columns and between members.
  padded_rows,
  scattered,    ///< No stride is 1.
  reversed,     ///< Every stride is negative.
  interleaved,  ///< The batch stride is 1.
};

inline constexpr std::array all_layouts{Layout::column_major, Layout::row_major, Layout::padded_columns,
                                        Layout::padded_rows,  Layout::scattered, Layout::reversed,
                                        Layout::interleaved};

/// Bytes between two guards. A canary reads as NaN in every type, so reading one spoils the answer too.
class GuardedBytes {
 public:
  static constexpr std::byte canary{0xff};

  /// The contents start `misalignment` bytes past a boundary of 256.
  GuardedBytes(const Queue& queue, const std::vector<std::byte>& contents, Index misalignment = 0);

  [[nodiscard]] std::span<std::byte> span() const { return {buffer_.data + front_, static_cast<std::size_t>(size_)}; }

  /// Waits for the queue. Fails the running test if a guard was overwritten.
  [[nodiscard]] std::vector<std::byte> read() const;

 private:
  Index front_;
  Index size_;
  Buffer buffer_;
};

inline Type element_type(Dtype dtype) {
  return dispatch(dtype, []<class T>() { return type_of<T>; });
}

/// The nearest T to a complex number, or to its real part.
template <class T, class Complex>
T stored_as(Complex x) {
  if constexpr (is_complex<Computed<T>>) {
    return T(static_cast<Computed<T>>(x));
  } else {
    return T(static_cast<Computed<T>>(x.real()));
  }
}

/// The nearest matrices that `type` can hold.
Dense rounded(Dense a, Type type);

/// Matrices of a type that is known at run time.
class GuardedArray {
 public:
  using Strides = std::array<Index, 3>;  ///< Of rows, columns and members, in elements.

  /// The lowest entry lies `offset` elements past a boundary of 256 bytes.
  GuardedArray(const Queue& queue, Type type, const Dense& contents, Strides strides, Index offset = 0);
  GuardedArray(const Queue& queue, Type type, const Dense& contents, Layout layout);
  GuardedArray(const Queue& queue, Dtype dtype, const Dense& contents, Layout layout = Layout::column_major)
      : GuardedArray(queue, element_type(dtype), contents, layout) {}

  [[nodiscard]] AnyView any_view() const { return view_in(bytes_.span().data()); }

  template <class T>
  [[nodiscard]] MatrixView<T> view() const {
    return any_view().as<T>();
  }

  /// Waits for the queue. Fails the running test if a canary was overwritten.
  [[nodiscard]] Dense read() const;

 private:
  /// The origin and the extent count elements.
  struct Geometry {
    Geometry(const Dense& shape, Strides strides);

    MatrixView<std::byte> layout;
    Index origin = 0;
    Index extent = 0;
  };

  [[nodiscard]] AnyView view_in(std::byte* memory) const;
  [[nodiscard]] std::vector<std::byte> image_of(const Dense& contents) const;

  Type type_;
  Geometry geometry_;
  GuardedBytes bytes_;
};

}  // namespace verla::testing
