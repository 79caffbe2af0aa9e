// The reduction to a standard problem as one job, which only a GPU with much shared memory has.
#pragma once

#include "blas/tuning.hpp"
#include "verla/view.hpp"

namespace verla::detail {

/// Replaces A with the mean of C = L⁻¹·A·L⁻ᵀ and Cᵀ. Nothing above the diagonal of L is read.
struct ReduceInTiles {
  static constexpr int most_rows = max_tiled_substitution_order;
  /// The triangle, and the matrix with eight more numbers for each row.
  static constexpr int bytes = tiled_substitution_bytes + most_rows * (most_rows + 8) * sizeof(double);

  MatrixView<const double> l;
  MatrixView<double> a;

  /// A smaller matrix would leave most of a multiprocessor idle.
  static bool suits(const Tuning& device, Index order) {
    return most_rows / 2 < order && order <= most_rows && substitutes_in_tiles<double>(device, order) &&
           device.group_bytes >= bytes;
  }
};

}  // namespace verla::detail
