// Products with a tall, narrow panel that is in the cache, where packing would cost as much as the arithmetic.
#pragma once

#include "blas/cpu/simd.hpp"
#include "blas/cpu/simd/vector_product.hpp"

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
  InnerProduct<T> sums[Width * Height] = {};
  for_each_vector<T>(0, a.rows, [&](Index row, auto access) VERLA_INLINE_LAMBDA {
    Lanes<T> xs[Width];
    VERLA_UNROLL for (int j = 0; j < Width; ++j) xs[j] =
        access.read(b.data + lesser(left + j, b.cols - 1) * b.stride + row);
    VERLA_UNROLL for (int i = 0; i < Height; ++i) {
      const Lanes<T> entries = in_register(access.read(a.data + lesser(top + i, a.cols - 1) * a.stride + row));
      VERLA_UNROLL for (int j = 0; j < Width; ++j) sums[j * Height + i].add(entries, xs[j]);
    }
  });
  T totals[greater<Index>(Width * Height, lanes<T>)];
  VERLA_UNROLL for (int at = 0; at < Width * Height; at += lanes<T>)
      store(totals + at, values_of<lesser<Index>(Width * Height, lanes<T>)>(sums + at));
  VERLA_UNROLL for (int j = 0; j < Width; ++j) {
    T* const to = c.data + top + (left + j) * c.stride;
    if (left + j >= c.cols) break;
    if (top + Height <= c.rows) {
      __builtin_memcpy(to, totals + j * Height, Height * sizeof(T));
    } else {
      for (Index i = 0; i < c.rows - top; ++i) to[i] = totals[j * Height + i];
    }
  }
}

/// A lone sum would wait for each multiply-add, so the vectors take turns among several.
template <class T>
T inner_product(const T* a, const T* b, Index rows) {
  constexpr int chains = 4;
  InnerProduct<T> sums[chains] = {};
  Index row = 0;
  for (; row + chains * lanes<T> <= rows; row += chains * lanes<T>) {
    VERLA_UNROLL for (int c = 0; c < chains; ++c) sums[c].add(load(a + row + c * lanes<T>),
                                                              load(b + row + c * lanes<T>));
  }
  for_each_vector<T>(row, rows, [&](Index i, auto access) VERLA_INLINE_LAMBDA {
    sums[0].add(access.read(a + i), access.read(b + i));
  });
  return ((sums[0] + sums[1]) + (sums[2] + sums[3])).value();
}

template <class T, int Height = inner_tile_height<T>>
void inner_products(const Columns<const T>& a, const Columns<const T>& b, const Columns<T>& c) {
  if constexpr (Height == 1) {
    for (Index j = 0; j < b.cols && a.cols > 0; ++j)
      c.data[j * c.stride] = inner_product(a.data, b.data + j * b.stride, a.rows);
  } else if (a.cols <= Height / 2) {
    inner_products<T, Height / 2>(a, b, c);
  } else {
    constexpr int width = lesser(Height, inner_tile_width<T>);
    for (Index top = 0; top < a.cols; top += Height) {
      for (Index left = 0; left < b.cols; left += width) inner_tile<Height, width>(a, b, c, top, left);
    }
  }
}

/// Takes the columns of c in groups of Width from `first` on, and what remains in narrower ones.
template <class T, int Width>
void combine_groups(const Columns<const T> a, const Columns<const T> b, const Columns<T> c, Update update,
                    Index first) {
  const auto combine = [&]<int Vectors>(Index row, auto access) VERLA_INLINE_LAMBDA {
    Combinations<T, Vectors, Width> tile{};
    const T* column = a.data + row;
    const T* factors = b.data + first * b.stride;
    for (Index k = 0; k < a.cols; ++k, column += a.stride) {
      __builtin_prefetch(column + narrow_run<T>);
      tile.add(column, factors + k, b.stride, access);
    }
    tile.deliver(c.data + first * c.stride + row, c.stride, false, [&](T* to, Lanes<T> sum) VERLA_INLINE_LAMBDA {
      __builtin_prefetch(to + narrow_run<T>, 1);
      access.write(to, update == Update::subtract ? access.read(to) - sum : sum);
    });
  };
  constexpr Index height = combined_vectors * lanes<T>;
  for (; first + Width <= c.cols; first += Width) {
    const Index tiled = c.rows / height * height;
    for (Index row = 0; row < tiled; row += height) combine.template operator()<combined_vectors>(row, Whole{});
    for_each_vector<T>(0, c.rows - tiled, [&](Index row, auto access) VERLA_INLINE_LAMBDA {
      combine.template operator()<1>(tiled + row, access);
    });
  }
  if constexpr (Width > 1) {
    if (first < c.cols) combine_groups<T, Width == 6 ? 4 : (Width + 1) / 2>(a, b, c, update, first);
  }
}

template <class T>
void combine_columns(const Columns<const T>& a, const Columns<const T>& b, const Columns<T>& c, Update update) {
  combine_groups<T, combined_columns<T>>(a, b, c, update, 0);
}

}  // namespace
}  // namespace verla::detail::cpu
