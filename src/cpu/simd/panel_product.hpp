// Products with a tall, narrow panel that is in the cache, where packing would cost as much as the arithmetic.
#pragma once

#include "cpu/simd/vector_product.hpp"

namespace verla::detail::cpu {
namespace {

/// The sums of a tile of inner products take half of the registers.
template <class T>
inline constexpr int inner_tile_height = is_complex<T> && !has_32_registers ? 2 : 4;
template <class T>
inline constexpr int inner_tile_width = 2 * group_width<T> / inner_tile_height<T>;

/// The tile of c = aᴴ·b at (top, left). Columns that a or b lacks repeat its last one, and are never written.
template <int Height, int Width, class T>
VERLA_INLINE void inner_tile(const Columns<const T>& a, const Columns<const T>& b, const Columns<T>& c, Index top,
                             Index left) {
  InnerProduct<T> sums[Width][Height] = {};
  for_each_vector<T>(0, a.rows, [&](Index row, auto access) VERLA_INLINE_LAMBDA {
    VERLA_UNROLL for (int j = 0; j < Width; ++j) {
      const Lanes<T> x = access.read(b.data + lesser(left + j, b.cols - 1) * b.stride + row);
      VERLA_UNROLL for (int i = 0; i < Height; ++i) {
        sums[j][i].add(access.read(a.data + lesser(top + i, a.cols - 1) * a.stride + row), x);
      }
    }
  });
  VERLA_UNROLL for (int j = 0; j < Width; ++j) {
    VERLA_UNROLL for (int i = 0; i < Height; ++i) {
      if (top + i < c.rows && left + j < c.cols) c.data[top + i + (left + j) * c.stride] = sums[j][i].value();
    }
  }
}

template <class T, int Height = inner_tile_height<T>>
void inner_products(const Columns<const T>& a, const Columns<const T>& b, const Columns<T>& c) {
  if constexpr (Height > 1) {
    if (a.cols <= Height / 2) {
      inner_products<T, Height / 2>(a, b, c);
      return;
    }
  }
  constexpr int width = lesser(Height, inner_tile_width<T>);
  for (Index left = 0; left < b.cols; left += width) {
    for (Index top = 0; top < a.cols; top += Height) inner_tile<Height, width>(a, b, c, top, left);
  }
}

/// Takes the columns of c in groups of Width from `first` on, and what remains in narrower ones.
template <class T, int Width>
void combine_groups(const Columns<const T> a, const Columns<const T> b, const Columns<T> c, Update update,
                    Index first) {
  for (; first + Width <= c.cols; first += Width) {
    for_each_vector<T>(0, c.rows, [&](Index row, auto access) VERLA_INLINE_LAMBDA {
      Combination<T> sums[Width] = {};
      for (Index k = 0; k < a.cols; ++k) {
        const Lanes<T> entries = access.read(a.data + k * a.stride + row);
        VERLA_UNROLL for (int j = 0; j < Width; ++j) sums[j].add(entries, b.data[k + (first + j) * b.stride]);
      }
      VERLA_UNROLL for (int j = 0; j < Width; ++j) {
        T* to = c.data + (first + j) * c.stride + row;
        access.write(to, update == Update::subtract ? access.read(to) - sums[j].value() : sums[j].value());
      }
    });
  }
  if constexpr (Width > 1) {
    if (first < c.cols) combine_groups<T, Width / 2>(a, b, c, update, first);
  }
}

template <class T>
void combine_columns(const Columns<const T>& a, const Columns<const T>& b, const Columns<T>& c, Update update) {
  combine_groups<T, group_width<T>>(a, b, c, update, 0);
}

}  // namespace
}  // namespace verla::detail::cpu
