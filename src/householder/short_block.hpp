// The product with one short block of reflectors as one job, which only a GPU with fast tensor cores has.
#pragma once

#include <cstdint>

#include "householder/tuning.hpp"
#include "verla/view.hpp"

namespace verla::detail {

/// Multiplies c and `carried` by I − V·t·Vᵀ, or by its transpose. t is upper triangular, zeros included. Either
/// matrix may be empty.
struct ApplyShortBlock {
  /// One group goes down all the rows, so beyond this products that share them out are sooner done.
  static constexpr Index most_rows = 1024;

  MatrixView<const float> v;
  MatrixView<const float> t;
  bool transposed;
  MatrixView<float> c;
  MatrixView<float> carried = {};

  [[nodiscard]] bool suits(const Tuning& device) const {
    const auto by_columns = [](const auto& a) {
      return a.empty() || (a.row_stride == 1 && 0 < a.col_stride && a.col_stride <= INT32_MAX / 2 / max_qr_panel_width);
    };
    constexpr Index most_bytes = 64 << 10;
    const bool fast_tiles =
        device.blocks() == Blocks::fastest && !device.slow_double && device.group_bytes >= most_bytes;
    return fast_tiles && v.rows <= most_rows && v.cols <= max_qr_panel_width && by_columns(v) && by_columns(c) &&
           by_columns(carried);
  }
};

}  // namespace verla::detail
