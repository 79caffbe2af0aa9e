// The task of a job that reads or writes entries of a matrix together with their mirror images.
#pragma once

#include "runtime/task.hpp"

namespace verla::detail {

struct MirroredTile {
  static constexpr int edge = 32;

  int top;
  int left;
  int bottom;
  int right;

  template <class T>
  static TaskGrid grid(const MatrixView<T>& a) {
    return {divide_up(a.rows, edge) * divide_up(a.cols, edge), a.count, Index{edge} * edge};
  }

  template <class T>
  VERLA_INLINE MirroredTile(const MatrixView<T>& a, Index item)
      : top(static_cast<int>(item % divide_up(a.rows, edge)) * edge),
        left(static_cast<int>(item / divide_up(a.rows, edge)) * edge),
        bottom(lesser(top + edge, static_cast<int>(a.rows))),
        right(lesser(left + edge, static_cast<int>(a.cols))) {}

  [[nodiscard]] VERLA_INLINE bool is_above() const { return top < left; }

  /// Calls use(i, j, load(i, j, of_line(i) + of_line(j))) for this lane's entries. A warp takes 8 rows of 4 columns at
  /// a time, so that it touches whole sectors of memory both there and in the image. Loads go out ahead of any store.
  template <class Crew, class OfLine, class Load, class Use>
  VERLA_INLINE void go_through(const Crew& crew, bool lower_only, OfLine of_line, Load load, Use use) const {
    constexpr int down = Crew::width == 1 ? 1 : 8;
    constexpr int rows = edge / down;
    if (lower_only && is_above()) return;
    const int first = top + crew.lane() % down;
    int of_rows[rows];
    for (int k = 0; k < rows; ++k) of_rows[k] = of_line(lesser(first + k * down, bottom - 1));
    for (int j = left + crew.lane() / down; j < right; j += Crew::width / down) {
      const int of_column = of_line(j);
      const auto is_wanted = [&](int k) { return first + k * down < bottom && (!lower_only || first + k * down >= j); };
      decltype(load(0, 0, 0)) loaded[rows] = {};
      for (int k = 0; k < rows; ++k) {
        if (is_wanted(k)) loaded[k] = load(first + k * down, j, of_rows[k] + of_column);
      }
      for (int k = 0; k < rows; ++k) {
        if (is_wanted(k)) use(first + k * down, j, loaded[k]);
      }
    }
  }
};

}  // namespace verla::detail
