// The inner loops of the two-stage reduction, on rows and squares of band_width.
#pragma once

#include "backends/cpu/simd/lanes.hpp"
#include "tridiagonal/band_jobs.hpp"

namespace verla::detail::cpu {
namespace {

template <class T>
inline constexpr int band_vectors = band_width / lanes<T>;

template <class T>
inline constexpr Index row_part = lesser(combined_vectors, band_vectors<T>) * lanes<T>;

template <int Width, class T>
VERLA_INLINE void add_to_rows(const Operand<T>& a, Index first, const T* x, T* y) {
  const Index down = a.view.row_stride;
  const Index across = a.view.col_stride;
  const Index depth = a.view.cols;
  for (Index part = 0; part < band_width; part += row_part<T>) {
    Combinations<T, row_part<T> / lanes<T>, Width> tile{};
    const T* factors = a.view.data + first * down;
    _Pragma("GCC unroll 4") for (Index k = 0; k < depth; ++k, factors += across, x += row_part<T>)
        tile.add(x, factors, down, Whole{});
    tile.deliver(y + first * band_width + part, band_width, a.conjugated,
                 [](T* to, Lanes<T> sum) VERLA_INLINE_LAMBDA { store(to, load(to) + sum); });
  }
}

template <class T>
void add_row_product(const Operand<T>& a, const T* x, T* y) {
  Index i = 0;
  for (; i + combined_columns<T> <= a.view.rows; i += combined_columns<T>) add_to_rows<combined_columns<T>>(a, i, x, y);
  for (; i < a.view.rows; ++i) add_to_rows<1>(a, i, x, y);
}

template <class T>
VERLA_INLINE Lanes<T> times(Lanes<T> x, T factor) {
  if constexpr (is_complex<T>) {
    return x * factor.re + times_i(x) * factor.im;
  } else {
    return x * factor;
  }
}

template <class T>
VERLA_INLINE Lanes<T> add_times(Lanes<T> sum, Lanes<T> x, T factor) {
  if constexpr (is_complex<T>) {
    return sum + x * factor.re + times_i(x) * factor.im;
  } else {
    return sum + x * factor;
  }
}

/// sum − x·conj(factor)
template <class T>
VERLA_INLINE Lanes<T> subtract_times_conjugate(Lanes<T> sum, Lanes<T> x, T factor) {
  if constexpr (is_complex<T>) {
    return sum - x * factor.re + times_i(x) * factor.im;
  } else {
    return sum - x * factor;
  }
}

/// A column of a square, in registers.
template <class T>
struct BandColumn {
  Lanes<T> at[band_vectors<T>];

  VERLA_INLINE void read(const T* from) {
    VERLA_UNROLL for (int v = 0; v < band_vectors<T>; ++v) at[v] = load(from + v * lanes<T>);
  }
  VERLA_INLINE void write(T* to) const {
    VERLA_UNROLL for (int v = 0; v < band_vectors<T>; ++v) store(to + v * lanes<T>, at[v]);
  }
  VERLA_INLINE void add(const T* x, T factor) {
    VERLA_UNROLL for (int v = 0; v < band_vectors<T>; ++v) at[v] = add_times(at[v], load(x + v * lanes<T>), factor);
  }

  /// xᴴ·column
  VERLA_INLINE T projection(const T* x) const {
    InnerProduct<T> sums[2] = {};
    VERLA_UNROLL for (int v = 0; v < band_vectors<T>; ++v) sums[v % 2].add(load(x + v * lanes<T>), at[v]);
    return (sums[0] + sums[1]).value();
  }
};

template <class T>
VERLA_INLINE BandColumn<T> square_times(const T* square, const T* v, T tau) {
  constexpr int chains = band_vectors<T> < 8 ? 2 : 1;  // enough to hide the latency of a multiply-add
  BandColumn<T> sums[chains] = {};
  for (int j = 0; j < band_width; j += chains) {
    VERLA_UNROLL for (int c = 0; c < chains; ++c) sums[c].add(square + (j + c) * band_width, v[j + c]);
  }
  VERLA_UNROLL for (int i = 0; i < band_vectors<T>; ++i) {
    if constexpr (chains > 1) sums[0].at[i] += sums[1].at[i];
    sums[0].at[i] = times(sums[0].at[i], tau);
  }
  return sums[0];
}

template <class T>
void multiply_square(const T* square, const T* v, T tau, T* w) {
  square_times(square, v, tau).write(w);
}

/// Vectors of a row of c.
template <class T, int Vectors>
struct BandRow {
  Lanes<T> at[Vectors];

  VERLA_INLINE void add(const BandRow& row, T factor) {
    VERLA_UNROLL for (int v = 0; v < Vectors; ++v) at[v] = add_times(at[v], row.at[v], factor);
  }
};

/// One pass over the rows applies a reflector and projects them on the next, which lies `Shift` rows further down.
template <class T, int Vectors, int Shift>
void reflect_rows_in_turn(const T* stored, Index count, T* c) {
  using Row = BandRow<T, Vectors>;
  constexpr int chains = 4;
  const T one = make_scalar<T>(1);
  const auto entry = [&](const T* v, int i) VERLA_INLINE_LAMBDA { return i == 0 ? one : v[i]; };
  const auto read = [&](int i) VERLA_INLINE_LAMBDA {
    Row row;
    VERLA_UNROLL for (int v = 0; v < Vectors; ++v) row.at[v] = load(c + i * line_entries<T> + v * lanes<T>);
    return row;
  };
  Row sums[chains] = {};
  _Pragma("GCC unroll 32") for (int i = 0; i < band_width; ++i) sums[i % chains].add(read(i),
                                                                                     conjugate(entry(stored, i)));
  for (Index k = 1; k <= count; ++k, stored += Shift * band_width, c += Shift * line_entries<T>) {
    const T* const next = k < count ? stored + Shift * band_width : stored;
    const T factor = -conjugate_if(Shift > 0, stored[0]);
    Row weights;
    VERLA_UNROLL for (int v = 0; v < Vectors; ++v) weights.at[v] =
        times((sums[0].at[v] + sums[1].at[v]) + (sums[2].at[v] + sums[3].at[v]), factor);
    VERLA_UNROLL for (Row& sum : sums) sum = {};
    constexpr int fresh = Shift > 0 ? band_width - 1 : 0;
    sums[0].add(read(fresh + Shift), conjugate(entry(next, fresh)));
    _Pragma("GCC unroll 32") for (int i = 0; i < band_width; ++i) {
      if (i % line_entries<T> == 0) __builtin_prefetch(stored + Shift * 4 * band_width + i);
      Row row = read(i);
      row.add(weights, entry(stored, i));
      VERLA_UNROLL for (int v = 0; v < Vectors; ++v) store(c + i * line_entries<T> + v * lanes<T>, row.at[v]);
      if (0 <= i - Shift && i - Shift < band_width) sums[i % chains].add(row, conjugate(entry(next, i - Shift)));
    }
  }
}

template <class T, int Vectors = lesser<int>(2, cache_line_bytes / vector_bytes)>
void reflect_band_rows(const T* stored, Index count, bool adjoint, T* c, Index cols) {
  for (; cols > (Vectors - 1) * lanes<T>; cols -= Vectors * lanes<T>, c += Vectors * lanes<T>) {
    if (adjoint) {
      reflect_rows_in_turn<T, Vectors, 1>(stored, count, c);
    } else {
      reflect_rows_in_turn<T, Vectors, -1>(stored + (count - 1) * band_width, count, c + (count - 1) * line_entries<T>);
    }
  }
  if constexpr (Vectors > 1) reflect_band_rows<T, 1>(stored, count, adjoint, c, cols);
}

/// square −= a·xᴴ + b·yᴴ, while the square after it in memory is fetched.
template <class T>
VERLA_INLINE void subtract_two_products(T* square, const T* a, const T* x, const T* b, const T* y) {
  constexpr int held = lesser(band_vectors<T>, 2 * combined_vectors / parts<T>);
  for (Index top = 0; top < band_width; top += held * lanes<T>) {
    Lanes<T> as[held];
    Lanes<T> bs[held];
    VERLA_UNROLL for (int i = 0; i < held; ++i) {
      as[i] = load(a + top + i * lanes<T>);
      bs[i] = load(b + top + i * lanes<T>);
    }
    for (int j = 0; j < band_width; ++j) {
      const T by_a = x[j];
      const T by_b = y[j];
      VERLA_UNROLL for (int i = 0; i < held; ++i) {
        T* const to = square + j * band_width + top + i * lanes<T>;
        if (i * vector_bytes % cache_line_bytes == 0) __builtin_prefetch(to + band_width * band_width, 1);
        store(to, subtract_times_conjugate(subtract_times_conjugate(load(to), as[i], by_a), bs[i], by_b));
      }
    }
  }
}

template <class T>
void turn_bulge(T* square, const T* w, const T* last_v, const T* v, T tau) {
  BandColumn<T> column;
  column.read(v);
  const T overlap = column.projection(w);
  alignas(64) T y[band_width];
  for (Index left = 0; left < band_width; left += lanes<T>) {
    Lanes<T> sums[lanes<T> * parts<T>] = {};
    for (Index i = 0; i < band_width; i += lanes<T>) {
      const Lanes<T> vs = load(v + i);
      VERLA_UNROLL for (int j = 0; j < lanes<T>; ++j) {
        const Lanes<T> entries = load(square + (left + j) * band_width + i);
        sums[j * parts<T>] += entries * vs;
        if constexpr (is_complex<T>) sums[2 * j + 1] -= entries * times_i(vs);
      }
    }
    store(y + left, times(add_times(sum_each(sums), load(last_v + left), -overlap), tau));
  }
  subtract_two_products(square, w, last_v, v, y);
}

template <class T>
void turn_diagonal(T* square, const T* v, T tau) {
  BandColumn<T> column = square_times(square, v, tau);
  column.add(v, make_scalar<T>(real_part(conjugate(tau) * column.projection(v)) / -2));
  alignas(64) T w[band_width];
  column.write(w);
  subtract_two_products(square, v, w, w, v);
}

}  // namespace
}  // namespace verla::detail::cpu
