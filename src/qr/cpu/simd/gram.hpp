// The products of a few long columns with each other.
#pragma once

#include "backends/cpu/simd/lanes.hpp"
#include "qr/cpu/simd.hpp"

namespace verla::detail::cpu {
namespace {

/// Rows that all tiles take before any goes on.
template <class T>
inline constexpr Index slice_rows = 1024 / sizeof(T);

/// Calls take(row, access) for each vector of the rows, and fetch(row) once for each cache line's worth.
template <class T, class Fetch, class Take>
VERLA_INLINE void for_each_line(Index first, Index end, Fetch fetch, Take take) {
  for (; first + line_entries<T> <= end; first += line_entries<T>) {
    fetch(first);
    VERLA_UNROLL for (Index at = 0; at < line_entries<T>; at += lanes<T>) take(first + at, Whole{});
  }
  for (; first < end; first += lanes<T>) take(first, Partial<T>(lesser(lanes<T>, end - first)));
}

/// A few columns times a few others, which are the same ones if the tile is on the diagonal.
template <class T>
struct GramTile {
  static constexpr int order = is_complex<T> ? 2 : has_32_registers ? 4 : 3;
  static constexpr int widest = is_complex<T> ? 2 : 4;  ///< The last tiles take a column that would be left alone.
  static constexpr int size = widest * widest;

  InnerProduct<T> totals[size];
  const T* above[widest];
  const T* beside[widest];
  const T* fetched[2];  ///< Their rows, so many `ahead`, are asked for.
  Index top;
  Index left;
  Index width;
  void (*add)(GramTile& tile, Index first, Index end, Index ahead);
};

template <class T, bool OnDiagonal, int Width>
void add_to_tile(GramTile<T>& tile, Index first, Index end, Index ahead) {
  constexpr int order = GramTile<T>::order;
  constexpr int widest = GramTile<T>::widest;
  InnerProduct<T> sums[Width * widest] = {};
  const auto add = [&](Index row, auto access) VERLA_INLINE_LAMBDA {
    Lanes<T> entries[widest];
    VERLA_UNROLL for (int i = 0; i < (OnDiagonal ? Width : order); ++i) entries[i] =
        in_register(access.read(tile.above[i] + row));
    VERLA_UNROLL for (int j = 0; j < Width; ++j) {
      const Lanes<T> other = OnDiagonal ? entries[j] : in_register(access.read(tile.beside[j] + row));
      VERLA_UNROLL for (int i = 0; i < (OnDiagonal ? j + 1 : order); ++i) sums[i + j * widest].add(entries[i], other);
    }
  };
  const auto fetch = [&](Index row) VERLA_INLINE_LAMBDA {
    VERLA_UNROLL for (const T* column : tile.fetched) __builtin_prefetch(column + ahead + row);
  };
  for_each_line<T>(first, end, fetch, add);
  VERLA_UNROLL for (int at = 0; at < Width * widest; ++at) {
    if (at % widest > (OnDiagonal ? at / widest : order - 1)) continue;
    tile.totals[at].real += sums[at].real;
    if constexpr (is_complex<T>) tile.totals[at].minus_imaginary += sums[at].minus_imaginary;
  }
}

template <class T, int Width = GramTile<T>::widest>
auto adder_for(bool on_diagonal, Index width) -> decltype(GramTile<T>::add) {
  if constexpr (Width > 1) {
    if (width < Width) return adder_for<T, Width - 1>(on_diagonal, width);
  }
  return on_diagonal ? add_to_tile<T, true, Width> : add_to_tile<T, false, Width>;
}

/// Sums the leading rows of xᴴ·x, and meanwhile fetches the next rows of `source`.
template <class T>
class GramTiles {
 public:
  GramTiles(const ChunkColumns<T>& x, const ChunkColumns<T>& source, const Columns<T>& products) : products_(products) {
    const auto column = [](const ChunkColumns<T>& of, Index j) { return of.data[lesser(j, of.count - 1)]; };
    for (Index left = 0, width = 0; left < x.count; left += width) {
      width = x.count - left <= Tile::widest ? x.count - left : Tile::order;
      for (Index top = 0; top <= left && top < products.rows; top += Tile::order, ++count_) {
        Tile& tile = tiles_[count_];
        VERLA_UNROLL for (InnerProduct<T>& total : tile.totals) {
          total.real = Lanes<T>{};
          if constexpr (is_complex<T>) total.minus_imaginary = Lanes<T>{};
        }
        tile.fetched[0] = column(source, 2 * count_);
        tile.fetched[1] = column(source, 2 * count_ + 1);
        tile.top = top;
        tile.left = left;
        tile.width = width;
        tile.add = adder_for<T>(top == left, width);
        for (int k = 0; k < Tile::widest; ++k) {
          tile.above[k] = column(x, top + k);
          tile.beside[k] = column(x, left + k);
        }
      }
    }
  }

  void add(Index first, Index end, Index ahead) {
    for (Tile* tile = tiles_; tile < tiles_ + count_; ++tile) tile->add(*tile, first, end, ahead);
  }

  void finish() const {
    for (const Tile* tile = tiles_; tile < tiles_ + count_; ++tile) {
      T values[greater<Index>(Tile::size, lanes<T>)];
      VERLA_UNROLL for (int at = 0; at < Tile::size; at += lanes<T>)
          store(values + at, values_of<lesser<Index>(Tile::size, lanes<T>)>(tile->totals + at));
      const Index height = tile->top == tile->left ? tile->width : Tile::order;
      for (Index j = tile->left; j < tile->left + tile->width; ++j) {
        for (Index i = tile->top; i < lesser(tile->top + height, products_.rows); ++i)
          products_.data[i + j * products_.stride] = values[i - tile->top + (j - tile->left) * Tile::widest];
      }
    }
  }

 private:
  using Tile = GramTile<T>;
  static constexpr Index side = divide_up(most_chunk_cols, Tile::order);

  Tile tiles_[side * (side + 1) / 2];
  Index count_ = 0;
  Columns<T> products_;
};

template <class T>
void gram_of_chunk(const ChunkColumns<T>& x, const Columns<T>& products) {
  GramTiles<T> tiles(x, x, products);
  for (Index first = 0; first < x.rows; first += slice_rows<T>)
    tiles.add(first, lesser(x.rows, first + slice_rows<T>), slice_rows<T>);
  tiles.finish();
}

}  // namespace
}  // namespace verla::detail::cpu
