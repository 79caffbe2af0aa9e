// Forward substitution for many right-hand sides.
#pragma once

#include "backends/gpu/tasks.hpp"
#include "backends/gpu/team_rows.hpp"
#include "blas/jobs.hpp"
#include "numerics/lanewise.hpp"
#include "numerics/quotient.hpp"

namespace verla::detail::gpu {

/// A group owns 32 right-hand sides, and a warp 32 of their rows. A lane holds every eighth of those rows in every
/// fourth side, so that few loads from shared memory serve many products. For each run of eight unknowns, the warp on
/// the diagonal deals its sides out to its lanes and solves them. The barrier hands them to the warps below, and to the
/// first, which writes them.
template <class T>
class SubstituteColumns {
 public:
  static constexpr int threads = max_gpu_substitution_order;
  static constexpr int resident_groups = sizeof(T) == 4 ? 3 : sizeof(T) == 8 ? 2 : 1;

  SubstituteForward<T> job;

  /// Two runs of unknowns, so that one is written while the other is read, and each warp's run of the triangle.
  static int shared_bytes(int warps) { return (2 + warps) * static_cast<int>(sizeof(Run)); }

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    const auto strips = static_cast<unsigned>(divide_up(job.b.cols, warp_size));
    const Index member = static_cast<unsigned>(group.index()) / strips;
    const Index left = (group.index() - member * strips) * warp_size;
    const MatrixView<const T> a = job.a.view.member(member);
    const MatrixView<T> b = job.b.member(member).columns(left, lesser<Index>(warp_size, job.b.cols - left));
    const int top = group.shuffle(warp_of(group), 0) * warp_size;
    const Place own{lane_of(group) % run, lane_of(group) / run};
    Run* const rooms = reinterpret_cast<Run*>(shared);
    Run& triangle = rooms[2 + top / warp_size];

    T ahead[run];
    fetch(own, a, top, 0, ahead);
    T x[own_rows][run];
    for_each_from<own_rows>(0, [&](int r) {
      along_sides(own, b, top + r * run,
                  [&](int c, bool present, const T* entry) { x[r][c] = present ? *entry : T{}; });
    });
    VERLA_ROLLED
    for (int first = 0; first < static_cast<int>(b.rows); first += run) {
      Run& solved = rooms[first / run % 2];
      const bool has_more = first + run < top + warp_size;
      if (first < top + warp_size) stage(group, own, a, ahead, triangle);
      if (has_more) fetch(own, a, top, first + run, ahead);
      if (top <= first && first < top + warp_size) solve_run(group, own, triangle, (first - top) / run, x, solved);
      group.sync();
      if (has_more) subtract_run(own, triangle, solved, x);
      if (top != 0) continue;
      const Piece<run> unknowns = piece<run>(solved[own.row], own.col);
      along_sides(own, b, first, [&](int c, bool present, T* entry) {
        if (present) *entry = unknowns.at[c];
      });
    }
  }

 private:
  static constexpr int run = 8;
  static constexpr int own_rows = warp_size / run;
  using Line = SharedLine<warp_size, T>;
  /// A line for each unknown. In it, the entries that one lane needs follow each other.
  using Run = Line[run];

  struct Place {
    int row;
    int col;
  };

  template <int Size>
  struct alignas(16) Piece {
    T at[Size];
  };

  template <int Size>
  VERLA_DEVICE static Piece<Size>& piece(Line& line, int number) {
    return reinterpret_cast<Piece<Size>*>(line.at)[number];
  }

  /// A lane's entries in the run of rows from `first`.
  template <class Visit>
  VERLA_DEVICE static void along_sides(Place own, const MatrixView<T>& b, int first, Visit visit) {
    const int i = first + own.row;
    const int sides = i < static_cast<int>(b.rows) ? (static_cast<int>(b.cols) - own.col + own_rows - 1) / own_rows : 0;
    for_marked<run>(bits_before<run>(sides), b.data + i * b.row_stride + own.col * b.col_stride,
                    own_rows * b.col_stride, visit);
  }

  /// Neighbouring lanes load neighbours in memory: each has a row of the run, or every fourth entry of a column.
  VERLA_DEVICE void fetch(Place own, const MatrixView<const T>& a, int top, int first, T (&entries)[run]) const {
    const bool by_rows = lies_by_rows(a);
    const int i = top + (by_rows ? own.col : own.col * run + own.row);
    const int j = first + (by_rows ? own.row : 0);
    const int rows = static_cast<int>(a.rows) - i;
    const int below = i - j - (job.unit_diagonal ? 1 : 0);
    const std::uint32_t is_read = by_rows ? bits_before<run>((rows + own_rows - 1) / own_rows) &
                                                ~bits_before<run>((own_rows - 1 - below) / own_rows)
                                          : bits_before<run>(rows > 0 ? below + 1 : 0);
    for_marked<run>(is_read, a.data + i * a.row_stride + j * a.col_stride,
                    by_rows ? own_rows * a.row_stride : a.col_stride,
                    [&](int k, bool marked, const T* entry) { entries[k] = marked ? *entry : T{}; });
  }

  VERLA_DEVICE void stage(const Group& group, Place own, const MatrixView<const T>& a, const T (&entries)[run],
                          Run& to) const {
    const auto entry = [&](int k) { return conjugate_if(job.a.conjugated, entries[k]); };
    group.sync_warp();
    if (lies_by_rows(a)) {
      for_each_from<run>(0, [&](int k) { to[own.row].at[(own.col + k % 2 * own_rows) * own_rows + k / 2] = entry(k); });
    } else {
      for_each_from<run>(0, [&](int k) { to[k].at[own.row * own_rows + own.col] = entry(k); });
    }
    group.sync_warp();
  }

  VERLA_DEVICE void solve_run(const Group& group, Place own, const Run& triangle, int number,
                              const T (&x)[own_rows][run], Run& solved) const {
    Piece<run> sides;
    for_each_from<run>(0, [&](int c) {
      sides.at[c] = x[0][c];
      for_each_from<own_rows>(1, [&](int r) { sides.at[c] = choose(r == number, x[r][c], sides.at[c]); });
    });
    piece<run>(solved[own.row], own.col) = sides;
    group.sync_warp();
    T y[run];
    for_each_from<run>(0, [&](int k) { y[k] = solved[k].at[lane_of(group)]; });
    const auto entry = [&](int i, int k) { return triangle[k].at[i * own_rows + number]; };
    for_each_from<run>(0, [&](int k) {
      if (!job.unit_diagonal) y[k] = quotient(y[k], entry(k, k));
      for_each_from<run>(k + 1, [&](int i) { y[i] = add_product(y[i], -entry(i, k), y[k]); });
    });
    for_each_from<run>(0, [&](int k) { solved[k].at[lane_of(group)] = y[k]; });
  }

  /// Rows that are already solved are changed too, and never used again.
  VERLA_DEVICE static void subtract_run(Place own, Run& triangle, Run& solved, T (&x)[own_rows][run]) {
    for_each_from<run>(0, [&](int k) {
      const Piece<own_rows> column = piece<own_rows>(triangle[k], own.row);
      const Piece<run> unknowns = piece<run>(solved[k], own.col);
      for_each_from<own_rows>(0, [&](int r) {
        for_each_from<run>(0, [&](int c) { x[r][c] = add_product(x[r][c], -column.at[r], unknowns.at[c]); });
      });
    });
  }
};

}  // namespace verla::detail::gpu
