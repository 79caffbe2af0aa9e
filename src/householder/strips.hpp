// The product with one block of reflectors that fits in a CPU's L2 cache, as one job.
#pragma once

#include "runtime/tuning.hpp"
#include "verla/view.hpp"

namespace verla::detail {

/// Multiplies c by I − V·t·Vᴴ, or by its adjoint.
template <class T>
struct ReflectStrips {
  MatrixView<const T> v;
  MatrixView<const T> t;
  bool adjoint;
  MatrixView<T> c;

  /// V is packed twice, in twice its size if it is complex, and a few columns do not repay that.
  [[nodiscard]] bool suits(const Tuning& device) const {
    constexpr Index most_bytes = 384 << 10;
    constexpr Index least_cols = 33;
    return !device.gpu && device.blocks() == Blocks::fastest && c.count == 1 && c.row_stride == 1 &&
           c.cols >= least_cols && v.rows * v.cols * Index{sizeof(T)} * (is_complex<T> ? 2 : 1) <= most_bytes;
  }
};

}  // namespace verla::detail
