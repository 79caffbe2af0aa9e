// What a group does with one tile of a large exponential: trace it, or form it as a tile of E².
#pragma once

#include "backends/gpu/tasks.hpp"
#include "exponential/jobs.hpp"

namespace verla::detail::gpu {

/// All threads load the tile. The barrier hands it to one thread for each row and one for each column.
template <class T>
struct TileTracer {
  using R = Real<T>;
  static constexpr int threads = GroupCrew::width;
  static constexpr int edge = max_traced_edge<T>;
  static constexpr int lines = threads / edge;
  static constexpr int share = edge / lines;

  T entries[edge * (edge + 1)];                ///< Column after column.
  alignas(16) T probes[2][edge][probe_pairs];  ///< v, and then u.

  VERLA_DEVICE void operator()(const Group& group, const Course<T>& course, Subject subject, Index b, Index number) {
    const TracedTile<T> tile(course, subject, b, number);
    const int along = group.thread() % edge;
    const int line = group.thread() / edge;
    load(tile, along, line);
    const bool is_col = line == 1;
    const int terms = is_col ? tile.rows : tile.cols;
    if (line < 2 && along < terms) {
      const T* const from = is_col ? tile.lines.left + tile.top : tile.lines.right + tile.left;
      for (int p = 0; p < probe_pairs; ++p) probes[line][along][p] = from[p * tile.lines.n + along];
    }
    group.sync();
    if (group.thread() == 0 && number == 0) course.progress[b].is_traced = true;
    if (line >= 2 || along >= (is_col ? tile.cols : tile.rows)) return;
    const T* const first = entries + along * (is_col ? edge + 1 : 1);
    const int step = is_col ? 1 : edge + 1;
    const R weight = tile.lines.share();
    LineSums<T, probe_pairs> sums{};
    for (int k = 0; k < terms; ++k) {
      const T entry = first[k * step];
      for (int p = 0; p < probe_pairs; ++p) sums.dots[p] = add_product(sums.dots[p], entry, probes[line][k][p]);
      sums.sizes.add(traced_size(entry), weight);
    }
    (is_col ? tile.lines.cols : tile.lines.rows)[along] = sums;
  }

 private:
  VERLA_DEVICE void load(const TracedTile<T>& tile, int along, int line) {
    const bool by_rows = tile.by_rows();
    T own[share];
    load_along_row<lines>(by_rows ? tile.from.transposed() : tile.from, {}, along, line, own);
    if (tile.e.data != nullptr && along < tile.rows) {
      T before[share];
      load_along_row<lines>(MatrixView<const T>(tile.e), {}, along, line, before);
      const R one = tile.lines.ones[tile.top + along];
      VERLA_UNROLL
      for (int k = 0; k < share; ++k) {
        const int j = line + k * lines;
        if (j < tile.cols) own[k] += before[k] * (one + tile.lines.ones[tile.left + j]);
      }
      VERLA_UNROLL
      for (int k = 0; k < share; ++k) {
        if (line + k * lines < tile.cols) tile.e(along, line + k * lines) = own[k];
      }
    }
    VERLA_UNROLL
    for (int k = 0; k < share; ++k) {
      const int j = line + k * lines;
      entries[by_rows ? along * (edge + 1) + j : j * (edge + 1) + along] =
          tile.skips_diagonal && along == j ? T{} : tile.shrink(own[k]);
    }
  }
};

/// A thread owns a square of the tile. Slabs of both factors pass through its registers, while the last ones are
/// multiplied, into shared memory. The first barrier publishes them, and the second lets the next overwrite them.
template <class T>
struct TileSquarer {
  static constexpr int threads = GroupCrew::width;
  static constexpr int edge = max_traced_edge<T>;
  static constexpr int side = 16;  // the threads form a square
  static constexpr int span = edge / side;
  static constexpr int depth = 16;
  static constexpr int share = edge * depth / threads;

  struct alignas(16) Strip {
    T at[span];
  };

  Strip down[depth][side];
  Strip across[depth][side + 1];

  VERLA_DEVICE void operator()(const Group& group, const Course<T>& course, Index b, Index number) {
    const TracedTile<T> tile(course, Subject::squaring, b, number);
    const MatrixView<const T> e = course.work[0].member(b);
    const int thread = group.thread();
    const Strip* const own_rows = &down[0][thread % side];
    const Strip* const own_cols = &across[0][thread / side];
    // Lines past the edge repeat the last, and their sums are dropped.
    const T* const left = &e(tile.top + lesser(thread % edge, tile.rows - 1), 0);
    const T* right[share];
    VERLA_UNROLL
    for (int k = 0; k < share; ++k) right[k] = &e(0, tile.left + lesser(thread / depth + k * side, tile.cols - 1));
    T sums[span][span]{};
    for (Index start = 0; start < e.rows + depth; start += depth) {
      T ahead[2][share];
      VERLA_UNROLL
      for (int k = 0; k < share; ++k) {
        const Index term = start + thread / edge + k * (threads / edge);
        ahead[0][k] = term < e.rows ? left[term * e.col_stride] : T{};
        ahead[1][k] = start + thread % depth < e.rows ? right[k][start + thread % depth] : T{};
      }
      if (start > 0) add_slab(own_rows, own_cols, sums);
      group.sync();
      VERLA_UNROLL
      for (int k = 0; k < share; ++k) {
        const int col = thread / depth + k * side;
        down[thread / edge + k * (threads / edge)][thread % edge / span].at[thread % span] = ahead[0][k];
        across[thread % depth][col / span].at[col % span] = ahead[1][k];
      }
      group.sync();
    }
    const MatrixView<T> square = course.work[1].member(b);
    VERLA_UNROLL
    for (int at = 0; at < span * span; ++at) {
      const int i = thread % side * span + at % span;
      const int j = thread / side * span + at / span;
      if (i < tile.rows && j < tile.cols) square(tile.top + i, tile.left + j) = sums[at / span][at % span];
    }
  }

 private:
  VERLA_DEVICE static void add_slab(const Strip* rows, const Strip* cols, T (&sums)[span][span]) {
    for (int k = 0; k < depth; ++k) {
      const Strip x = rows[k * side];
      const Strip y = cols[k * (side + 1)];
      VERLA_UNROLL
      for (int at = 0; at < span * span; ++at)
        sums[at / span][at % span] = add_product(sums[at / span][at % span], x.at[at % span], y.at[at / span]);
    }
  }
};

}  // namespace verla::detail::gpu
