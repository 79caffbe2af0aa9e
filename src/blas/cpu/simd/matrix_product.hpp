// The inner loops of the matrix product. A tile of c stays in registers while a packed panel of a streams from the
// L2 cache and entries of b are broadcast from the L1 cache. Each entry of c is one chain of multiply-adds, the same
// in a whole tile as at an edge, so the result does not depend on how c is divided.
#pragma once

#include "backends/cpu/simd/lanes.hpp"
#include "backends/cpu/simd/transpose.hpp"
#include "blas/cpu/simd.hpp"

namespace verla::detail::cpu {
namespace {

// The sums, a column of the panel and one entry of b fill the register file.
inline constexpr int tile_vectors = has_32_registers ? 3 : 2;
inline constexpr int tile_cols = has_32_registers ? 8 : 6;

/// A strip of b takes half of a 32 KiB L1 cache.
inline constexpr Index strip_column_bytes = 2048;

/// The packed block takes 384 KiB where there is AVX-512, which comes with an L2 cache of 1 MiB, and else 192 KiB.
inline constexpr Index block_rows = vector_bytes == 64 ? 192 : 96;

/// How far ahead the panel is fetched into the L1 cache. Intel's own prefetcher does not keep up with AVX-512.
inline constexpr Index terms_ahead = 8;

template <class R>
inline constexpr Index tile_rows = tile_vectors * lanes<R>;

template <class R>
inline constexpr ProductShape product_shape{tile_rows<R>, tile_cols, block_rows, strip_column_bytes / sizeof(R)};

/// What packing does to each vector of a.
template <class T>
struct Packer {
  T alpha;
  bool conjugate_a;
  bool conjugate_b;

  VERLA_INLINE void write(Real<T>* to, Lanes<T> v) const {
    if constexpr (is_complex<T>) {
      const Lanes<T> z = conjugate_a ? conjugate_pairs(v) : v;
      const Lanes<T> scaled = z * alpha.re + times_i(z) * alpha.im;
      store(to, scaled);
      store(to + tile_rows<Real<T>>, times_i(conjugate_b ? -scaled : scaled));
    } else {
      store(to, v * alpha);
    }
  }
};

/// Packs at most tile_rows<T> rows. `a` may lie in `panel` itself, each column where it will be written.
template <class T>
void pack_panel(const Columns<const T> a, const Packer<T> packer, Real<T>* panel) {
  using R = Real<T>;
  for (Index k = 0; k < a.cols; ++k) {
    const T* column = a.data + k * a.stride;
    R* to = panel + k * parts<T> * tile_rows<R>;
    for_each_vector<T>(0, a.rows, [&](Index i, auto access) VERLA_INLINE_LAMBDA {
      __builtin_prefetch(column + i + tile_rows<T>, 0, 2);
      packer.write(to + i * parts<T>, access.read(column + i));
    });
  }
}

/// Copies `rows` rows, of any strides, to where pack_panel can finish them in place.
template <class T>
Columns<const T> gather_panel(const MatrixView<const T> a, Index first, Index rows, Real<T>* panel) {
  constexpr Index stride = parts<T> * tile_rows<T>;
  T* to = reinterpret_cast<T*>(panel);
  const T* from = a.data + first * a.row_stride;
  if (a.col_stride == 1) {
    transpose<T>({from, a.cols, rows, a.row_stride}, {to, rows, a.cols, stride});
  } else {
    for (Index k = 0; k < a.cols; ++k) {
      for (Index i = 0; i < rows; ++i) to[i + k * stride] = from[i * a.row_stride + k * a.col_stride];
    }
  }
  return {to, rows, a.cols, stride};
}

template <class T>
void pack(const Operand<T>& a, T alpha, bool conjugate_b, Real<T>* packed) {
  const MatrixView<const T>& view = a.view;
  for (Index first = 0; first < view.rows; first += tile_rows<T>) {
    const Index rows = lesser(tile_rows<T>, view.rows - first);
    Real<T>* panel = packed + first * parts<T> * view.cols * parts<T>;
    const Columns<const T> source = view.row_stride == 1
                                        ? Columns<const T>{view.data + first, rows, view.cols, view.col_stride}
                                        : gather_panel(view, first, rows, panel);
    if constexpr (!is_complex<T>) {
      if (view.row_stride != 1 && alpha == 1 && rows % lanes<T> == 0) continue;
    }
    pack_panel(source, Packer<T>{alpha, a.conjugated, conjugate_b}, panel);
  }
}

/// What one tile fetches into the L2 cache. A burst would take all the buffers through which the packed panel arrives,
/// so each step over a cache line of b fetches a few lines.
template <class R>
struct Errands {
  static constexpr int most_runs_of_a = 4;

  const R* runs[tile_cols + most_runs_of_a];  ///< Each as long as a column of b.
  int run_count;
  const R* next_tile;
  Index stride;
  int cols_in_step;

  VERLA_INLINE void run(Index k, int& cols_left) {
    _Pragma("GCC unroll 1") for (int r = 0; r < run_count; ++r) __builtin_prefetch(runs[r] + k, 0, 2);
    const int rest = greater(0, cols_left - cols_in_step);
    _Pragma("GCC unroll 1") for (; cols_left > rest; --cols_left, next_tile += stride) {
      VERLA_UNROLL for (Index i = 0; i < tile_rows<R>; i += line_entries<R>) __builtin_prefetch(next_tile + i, 0, 2);
      __builtin_prefetch(next_tile + tile_rows<R> - 1, 0, 2);
    }
  }
};

template <class R, int Vectors>
struct Tile {
  Lanes<R> sums[tile_cols][Vectors];

  /// Columns that b lacks repeat its last one, and are never written.
  VERLA_INLINE void add_product(const R* panel, const Columns<const R>& b, Errands<R>& errands) {
    const R* columns[tile_cols];
    VERLA_UNROLL for (int j = 0; j < tile_cols; ++j) columns[j] = b.data + lesser<Index>(j, b.cols - 1) * b.stride;
    const Index depth = b.rows;
    int cols_left = errands.next_tile != nullptr ? tile_cols : 0;
    for (Index k = 0; k < depth;) {
      errands.run(k, cols_left);
      const Index end = lesser(depth, k + line_entries<R>);
      _Pragma("GCC unroll 4") for (; k < end; ++k, panel += tile_rows<R>) {
        Lanes<R> a[Vectors];
        VERLA_UNROLL for (int v = 0; v < Vectors; ++v) {
          a[v] = load(panel + v * lanes<R>);
          if constexpr (vector_bytes == cache_line_bytes)
            __builtin_prefetch(panel + v * lanes<R> + terms_ahead * tile_rows<R>);
        }
        VERLA_UNROLL for (int j = 0; j < tile_cols; ++j) {
          VERLA_UNROLL for (int v = 0; v < Vectors; ++v) sums[j][v] += a[v] * columns[j][k];
        }
      }
    }
  }

  template <class Access>
  VERLA_INLINE void write(const Columns<R> c, bool accumulate, Access last) const {
    const auto update = [accumulate](R* to, Lanes<R> sum, auto access)
                            VERLA_INLINE_LAMBDA { access.write(to, accumulate ? access.read(to) + sum : sum); };
    VERLA_UNROLL for (int j = 0; j < tile_cols; ++j) {
      if (j >= c.cols) break;
      R* column = c.data + j * c.stride;
      VERLA_UNROLL for (int v = 0; v < Vectors - 1; ++v) update(column + v * lanes<R>, sums[j][v], Whole{});
      update(column + (Vectors - 1) * lanes<R>, sums[j][Vectors - 1], last);
    }
  }
};

/// One tile of c, with the fewest vectors that cover its rows.
template <class R, int Vectors = tile_vectors>
void multiply_tile(const R* panel, const Columns<const R>& b, const Columns<R>& c, bool accumulate,
                   Errands<R>& errands) {
  const Index last_rows = c.rows - (Vectors - 1) * lanes<R>;
  if constexpr (Vectors > 1) {
    if (last_rows <= 0) return multiply_tile<R, Vectors - 1>(panel, b, c, accumulate, errands);
  }
  Tile<R, Vectors> tile{};
  tile.add_product(panel, b, errands);
  if (last_rows == lanes<R>) {
    tile.write(c, accumulate, Whole{});
  } else {
    tile.write(c, accumulate, Partial<R>(last_rows));
  }
}

/// The tiles share the work of fetching what is upcoming.
template <class R>
void multiply_strip(const R* packed, const Columns<const R>& b, const Columns<R>& c, bool accumulate,
                    const Upcoming<R>& next) {
  const auto tiles = static_cast<int>(divide_up(c.rows, tile_rows<R>));
  const int cols_of_b = divide_up(tile_cols, tiles);
  const Index runs_of_a = next.a.cols == 0 ? 0 : divide_up(next.a.cols * divide_up(next.a.rows, b.rows), tiles);
  Errands<R> errands;
  errands.stride = c.stride;
  errands.cols_in_step = divide_up(tile_cols, greater(1, static_cast<int>(b.rows / line_entries<R>)));
  int b_col = next.b != nullptr ? 0 : tile_cols;
  Index a_col = 0;
  Index a_row = 0;
  for (Index first = 0; first < c.rows; first += tile_rows<R>) {
    int count = 0;
    while (count < cols_of_b && b_col < tile_cols) errands.runs[count++] = next.b + b_col++ * b.stride;
    for (Index r = 0; r < lesser<Index>(runs_of_a, errands.most_runs_of_a) && a_col < next.a.cols; ++r) {
      errands.runs[count++] = next.a.data + a_col * next.a.stride + a_row;
      a_row = a_row + b.rows < next.a.rows ? a_row + b.rows : 0;
      a_col += a_row == 0 ? 1 : 0;
    }
    errands.run_count = count;
    errands.next_tile = first + tile_rows<R> < c.rows ? c.data + first + tile_rows<R> : next.c;
    const Columns<R> tile{c.data + first, lesser(tile_rows<R>, c.rows - first), c.cols, c.stride};
    multiply_tile(packed + first * b.rows, b, tile, accumulate, errands);
  }
}

}  // namespace
}  // namespace verla::detail::cpu
