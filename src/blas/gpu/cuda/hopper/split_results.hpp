// How a warp of the split product writes its strip of a tile: 16 rows of 128 columns.
#pragma once

#include "blas/gpu/cuda/hopper/split_tiles.hpp"

namespace verla::detail::gpu::hopper {

inline constexpr int run_length = 4;

/// Adjacent entries of a row.
struct alignas(run_length * sizeof(float)) Run {
  float entries[run_length];
};

/// Every other row of a strip, padded against conflicts of banks.
using Staging = Run[8][tile_order / run_length + 1];

class Strip {
 public:
  static constexpr int rows = 16;

  VERLA_DEVICE Strip(const SplitProduct& product, TileCorner corner, int thread)
      : product_(product), corner_(corner), lane_(thread % warp_size) {
    corner_.row += thread / warp_size * rows;
  }

  VERLA_DEVICE void prefetch() const {
    if (product_.beta == 0 || lane_ / 2 >= rows_left()) return;
    constexpr int cache_line = 32;
    VERLA_UNROLL
    for (int col = 0; col < tile_order; col += 2 * cache_line) {
      const int own = col + lane_ % 2 * cache_line;
      if (own < cols_left()) prefetch_to_l2(entry(lane_ / 2, own));
    }
  }

  /// The sums are multiplied by `unit` first. `staging` is the warp's own shared memory.
  VERLA_DEVICE void write(const Sums& sums, float unit, Staging& staging) const {
    if (product_.c_aligned && (cols_left() >= tile_order || cols_left() % run_length == 0)) {
      write_runs(sums, unit);
    } else {
      write_staged(sums, 0, unit, staging);
      write_staged(sums, 1, unit, staging);
    }
  }

  /// Forms the strip by plain multiply-adds, term after term. A lane takes 8 rows of every 16th column.
  template <bool AAlongLines, bool BAlongLines>
  VERLA_DEVICE void write_plain_product() const {
    constexpr int order = 8;
    constexpr int spacing = tile_order / order;
    const int top = lane_ / spacing * order;
    const int left = lane_ % spacing;
    float sums[order][order]{};
    VERLA_ROLLED
    for (int k = 0; k < product_.depth; ++k) {
      float a[order];
      float b[order];
      VERLA_UNROLL
      for (int i = 0; i < order; ++i) {
        a[i] = term<AAlongLines>(product_.a, corner_.row + top + i, k);
        b[i] = term<BAlongLines>(product_.b, corner_.col + left + i * spacing, k);
      }
      VERLA_UNROLL
      for (int n = 0; n < order * order; ++n)
        sums[n / order][n % order] = fmaf(a[n / order], b[n % order], sums[n / order][n % order]);
    }
    VERLA_UNROLL
    for (int i = 0; i < order; ++i) {
      float* const start = entry(top + i, left);
      const int length = length_from(top + i, left);
      VERLA_UNROLL
      for (int col = 0; col < tile_order; col += spacing) {
        const float old = col < length && product_.beta != 0 ? start[col] : 0;
        if (col < length) start[col] = combine(sums[i][col / spacing], old);
      }
    }
  }

 private:
  static constexpr int run_spacing = 4 * run_length;
  static constexpr int runs = tile_order / run_spacing;

  [[nodiscard]] VERLA_DEVICE int rows_left() const { return product_.a.lines - corner_.row; }
  [[nodiscard]] VERLA_DEVICE int cols_left() const { return product_.b.lines - corner_.col; }

  [[nodiscard]] VERLA_DEVICE int length_from(int row, int col) const {
    return row < rows_left() ? cols_left() - col : 0;
  }

  [[nodiscard]] VERLA_DEVICE float* entry(int row, int col) const {
    return product_.c + corner_.member * product_.c_batch_stride + (corner_.row + row) * product_.c_leading +
           corner_.col + col;
  }

  [[nodiscard]] VERLA_DEVICE float combine(float sum, float old) const {
    return fmaf(product_.alpha, sum, product_.beta * old);
  }

  template <bool AlongLines>
  [[nodiscard]] VERLA_DEVICE float term(const SplitFactor& x, int line, int k) const {
    const Index offset = AlongLines ? line * x.leading + k : line + k * x.leading;
    return line < x.lines ? x.data[corner_.member * x.batch_stride + offset] : 0;
  }

  /// Lane 4g + t has, of row 2g + half, the runs from the columns 16·run + 4t. See store_pieces.
  VERLA_DEVICE static Run run_of(const Sums& sums, int half, int run, float unit) {
    Run scaled;
    VERLA_UNROLL
    for (int i = 0; i < run_length; ++i) scaled.entries[i] = unit * sums[run / 2 * run_length + i][half][run % 2];
    return scaled;
  }

  /// A lane asks for all its old entries first, so that the latencies overlap.
  VERLA_DEVICE void write_runs(const Sums& sums, float unit) const {
    const int top = lane_ / 4 * 2;
    const int left = lane_ % 4 * run_length;
    float* const starts[]{entry(top, left), entry(top + 1, left)};
    const int lengths[]{length_from(top, left), length_from(top + 1, left)};
    const auto inside = [&](int n) { return n % runs * run_spacing < lengths[n / runs]; };
    const auto place = [&](int n) { return reinterpret_cast<Run*>(starts[n / runs] + n % runs * run_spacing); };
    Run old[2 * runs]{};
    VERLA_UNROLL
    for (int n = 0; n < 2 * runs; ++n)
      if (product_.beta != 0 && inside(n)) old[n] = *place(n);
    VERLA_UNROLL
    for (int n = 0; n < 2 * runs; ++n) {
      Run run = run_of(sums, n / runs, n % runs, unit);
      VERLA_UNROLL
      for (int i = 0; i < run_length; ++i) run.entries[i] = combine(run.entries[i], old[n].entries[i]);
      if (inside(n)) *place(n) = run;
    }
  }

  /// Passes the even or the odd rows through shared memory, so that neighbouring lanes get neighbouring entries.
  VERLA_DEVICE void write_staged(const Sums& sums, int half, float unit, Staging& staging) const {
    constexpr int turns = tile_order / warp_size;
    const auto inside = [&](int n) { return n % turns * warp_size < length_from(n / turns * 2 + half, lane_); };
    float* const start = entry(half, lane_);
    const auto place = [&](int n) { return start + n / turns * 2 * product_.c_leading + n % turns * warp_size; };
    float old[rows / 2 * turns]{};
    VERLA_UNROLL
    for (int n = 0; n < rows / 2 * turns; ++n)
      if (product_.beta != 0 && inside(n)) old[n] = *place(n);
    VERLA_UNROLL
    for (int run = 0; run < runs; ++run) staging[lane_ / 4][4 * run + lane_ % 4] = run_of(sums, half, run, unit);
    __syncwarp();
    VERLA_UNROLL
    for (int n = 0; n < rows / 2 * turns; ++n) {
      const Run& run = staging[n / turns][n % turns * (warp_size / run_length) + lane_ / run_length];
      if (inside(n)) *place(n) = combine(run.entries[lane_ % run_length], old[n]);
    }
    __syncwarp();
  }

  const SplitProduct& product_;
  TileCorner corner_;
  int lane_;
};

}  // namespace verla::detail::gpu::hopper
