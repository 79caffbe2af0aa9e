// Takes a few columns through a block of reflectors: one pass projects on them all, and another adds their multiples.
#pragma once

#include "backends/cpu/simd/lanes.hpp"
#include "householder/cpu/column_kernels.hpp"
#include "numerics/wide_sum.hpp"

namespace verla::detail::cpu {
namespace {

template <class T>
inline constexpr int columns_in_tile = (has_32_registers ? 4 : 2) / parts<T>;

/// For `Height` reflectors from `first`. Those that v lacks repeat its last one, and are never written.
template <int Height, int Width, class T>
VERLA_INLINE void project_tile(const Columns<const T> v, Index first, T* const* columns, T* products) {
  constexpr int tile = Height * Width;
  // A rank is decided by a few rounding errors, and equal terms round alike.
  constexpr Index chain = 16 * lanes<T>;
  const T* own[Height];
  const T* x[Width];
  VERLA_UNROLL for (int k = 0; k < Height; ++k) own[k] = v.data + lesser(first + k, v.cols - 1) * v.stride;
  VERLA_UNROLL for (int c = 0; c < Width; ++c) x[c] = columns[c];
  constexpr int groups = divide_up(tile, lanes<T>);
  WideSum<Lanes<T>> sums[groups] = {};
  for (Index top = 0; top < v.rows; top += chain) {
    InnerProduct<T> terms[tile] = {};
    for_each_vector<T>(0, lesser(chain, v.rows - top), [&](Index i, auto access) VERLA_INLINE_LAMBDA {
      Lanes<T> entries[Width];
      VERLA_UNROLL for (int c = 0; c < Width; ++c) entries[c] = in_register(access.read(x[c] + top + i));
      VERLA_UNROLL for (int k = 0; k < Height; ++k) {
        const Lanes<T> w = in_register(access.read(own[k] + top + i));
        VERLA_UNROLL for (int c = 0; c < Width; ++c) terms[k * Width + c].add(w, entries[c]);
      }
    });
    VERLA_UNROLL for (int g = 0; g < groups; ++g) {
      sums[g].add(values_of<lesser<Index>(tile, lanes<T>)>(terms + g * lanes<T>));
      if (top / chain % 1024 == 1023) sums[g].settle();
    }
  }
  T totals[groups * lanes<T>];
  VERLA_UNROLL for (int g = 0; g < groups; ++g) store(totals + g * lanes<T>, sums[g].value());
  VERLA_UNROLL for (int k = 0; k < Height; ++k) {
    if (first + k < v.cols)
      __builtin_memcpy(products + (first + k) * most_reflected_columns, totals + k * Width, Width * sizeof(T));
  }
}

/// Calls visit<Width>(c) for tiles that cover the columns.
template <class T, class Visit>
VERLA_INLINE void for_each_column_tile(Index count, Visit visit) {
  Index c = 0;
  for (; c + columns_in_tile<T> <= count; c += columns_in_tile<T>) visit.template operator()<columns_in_tile<T>>(c);
  for (; c < count && columns_in_tile<T> > 1; ++c) visit.template operator()<1>(c);
}

template <class T>
__attribute__((noinline)) void project_columns(const Columns<const T>& v, const SomeColumns<T>& x, T* products) {
  for_each_column_tile<T>(x.count, [&]<int Width>(Index c) VERLA_INLINE_LAMBDA {
    Index first = 0;
    for (; first + 1 < v.cols; first += 4) project_tile<4, Width>(v, first, x.data + c, products + c);
    if (first < v.cols) project_tile<1, Width>(v, first, x.data + c, products + c);
  });
}

/// x += v·steps
template <int Width, class T>
VERLA_INLINE void add_multiples(const Columns<const T> v, const T* steps, T* const* columns) {
  T* x[Width];
  VERLA_UNROLL for (int c = 0; c < Width; ++c) x[c] = columns[c];
  const auto add = [&]<int Vectors>(Index row, auto access) VERLA_INLINE_LAMBDA {
    Combinations<T, Vectors, Width> tile;
    VERLA_UNROLL for (int at = 0; at < Vectors * Width; ++at) {
      tile.sums[at / Vectors][at % Vectors] =
          Combination<T>{access.read(x[at / Vectors] + row + at % Vectors * lanes<T>), Lanes<T>{}};
    }
    for (Index k = 0; k < v.cols; ++k)
      tile.add(v.data + row + k * v.stride, steps + k * most_reflected_columns, 1, access);
    VERLA_UNROLL for (int at = 0; at < Vectors * Width; ++at) {
      access.write(x[at / Vectors] + row + at % Vectors * lanes<T>, tile.sums[at / Vectors][at % Vectors].value());
    }
  };
  constexpr Index height = 4 * lanes<T>;
  const Index tiled = v.rows / height * height;
  for (Index row = 0; row < tiled; row += height) add.template operator()<4>(row, Whole{});
  for_each_vector<T>(0, v.rows - tiled, [&](Index row, auto access) VERLA_INLINE_LAMBDA {
    add.template operator()<1>(tiled + row, access);
  });
}

/// Each step follows from those before it. Unlike a triangular factor, that makes no sum larger than a projection.
template <class T>
void reflect_some_columns(const PendingReflectors<T>& reflectors, const SomeColumns<T>& x) {
  const Columns<const T> v = reflectors.v;
  T steps[most_pending_reflectors * most_reflected_columns];
  project_columns(v, x, steps);
  const auto step = [&](Index k, Index c) VERLA_INLINE_LAMBDA { return steps + c + k * most_reflected_columns; };
  const auto gram = [&](Index k, Index i)
                        VERLA_INLINE_LAMBDA { return reflectors.gram[i + k * most_pending_reflectors]; };
  for (Index k = 0; k < v.cols; ++k) {
    if (x.count == 1) {
      T sum = *step(k, 0);
      for (Index i = 0; i < k; ++i) sum = add_product(sum, gram(k, i), *step(i, 0));
      *step(k, 0) = reflectors.factors[k] * sum;
      continue;
    }
    for_each_vector<T>(0, x.count, [&](Index c, auto access) VERLA_INLINE_LAMBDA {
      Combination<T> sum{access.read(step(k, c)), Lanes<T>{}};
      for (Index i = 0; i < k; ++i) sum.add(access.read(step(i, c)), gram(k, i));
      Combination<T> product{};
      product.add(sum.value(), reflectors.factors[k]);
      store(step(k, c), product.value());
    });
  }
  for_each_column_tile<T>(
      x.count, [&]<int Width>(Index c) VERLA_INLINE_LAMBDA { add_multiples<Width>(v, steps + c, x.data + c); });
}

}  // namespace
}  // namespace verla::detail::cpu
