// The task of a job that reads or writes entries of a matrix together with their mirror images.
#pragma once

#include "hermitian/input.hpp"
#include "runtime/task.hpp"

namespace verla::detail {

/// What may be read of an entry on or below the diagonal and of its image, and else zero. It splits HermitianInput's
/// functions in two, so that many loads can go out before the first is used.
template <class T>
struct MirroredEntry {
  T lower;
  T upper;

  VERLA_INLINE static MirroredEntry of(const HermitianInput<T>& input, int i, int j) {
    return {input.triangle != Triangle::upper ? input.view(i, j) : T{},
            input.triangle != Triangle::lower ? input.view(j, i) : T{}};
  }

  [[nodiscard]] VERLA_INLINE Real<T> size(bool diagonal) const {
    if (diagonal) return greater_magnitude(magnitude(real_part(lower)), magnitude(real_part(upper)));
    return greater_magnitude(magnitude(lower), magnitude(upper));
  }

  template <class Scale>
  [[nodiscard]] VERLA_INLINE T scaled(Triangle triangle, bool diagonal, const Scale& scaling) const {
    const T x = scaling.apply(triangle == Triangle::upper ? conjugate(upper) : lower);
    if (diagonal) return make_scalar<T>(real_part(x));
    return triangle == Triangle::both ? (x + conjugate(scaling.apply(upper))) * Real<T>{0.5} : x;
  }
};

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

  /// Calls use(i, j, of_line(i) + of_line(j), load(i, j)) for this lane's entries. A warp takes 8 rows of 4 columns at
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
      decltype(load(0, 0)) loaded[rows] = {};
      for (int k = 0; k < rows; ++k) {
        if (is_wanted(k)) loaded[k] = load(first + k * down, j);
      }
      for (int k = 0; k < rows; ++k) {
        if (is_wanted(k)) use(first + k * down, j, of_rows[k] + of_column, loaded[k]);
      }
    }
  }
};

}  // namespace verla::detail
