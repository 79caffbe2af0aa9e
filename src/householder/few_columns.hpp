// The product of packed reflectors with a few columns, as one job of a CPU.
#pragma once

#include "runtime/tuning.hpp"
#include "verla/view.hpp"

namespace verla::detail {

/// c = Q·c, by one reflector after another. So few columns do not repay the triangular factor of a block.
template <class T>
struct ReflectFew {
  static constexpr Index most_cols = 8;

  MatrixView<const T> packed;
  VectorView<const T> tau;
  MatrixView<T> c;

  [[nodiscard]] bool suits(const Tuning& device) const {
    return !device.gpu && device.blocks() == Blocks::fastest && !c.empty() && c.cols <= most_cols &&
           packed.row_stride == 1 && c.row_stride == 1;
  }
};

}  // namespace verla::detail
