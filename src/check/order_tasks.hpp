// The order of a pivoted factorization. Factors in any order multiply to the matrix, but only this one reveals its
// rank.
#pragma once

#include "runtime/task.hpp"

namespace verla::detail {

/// In the upper triangle of `r`, no column may have more from row j down than the diagonal entry of that row.
/// `disorder` becomes 1 for each column that has, and 0 for the others. A lane owns a column.
template <class T>
struct InspectPivotOrder {
  using R = Real<T>;
  static constexpr Index columns_in_task = 32;

  MatrixView<const T> r;
  VectorView<R> disorder;

  /// For QR, whose errors are in proportion to what remains of each column: about the size of each.
  VectorView<const R> column_largest;

  /// For Cholesky's method, with none of those: its errors in the squares, as a share of that of the first pivot.
  R rounding = 0;

  [[nodiscard]] TaskGrid grid() const {
    return {divide_up(r.cols, columns_in_task), r.count, lesser(r.cols, columns_in_task) * lesser(r.rows, r.cols)};
  }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;

 private:
  [[nodiscard]] VERLA_INLINE bool is_in_order(Index b, Index col) const;
};

}  // namespace verla::detail
