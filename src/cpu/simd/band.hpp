// The inner loops of the two-stage reduction, on rows and squares of band_width.
#pragma once

#include "cpu/simd/panel_product.hpp"

namespace verla::detail::cpu {
namespace {

template <class T>
inline constexpr int band_vectors = band_width / lanes<T>;

template <int Width, class T>
VERLA_INLINE void add_to_rows(const Operand<T>& a, Index first, const T* x, T* y) {
  constexpr int vectors = lesser(combined_vectors, band_vectors<T>);
  const Index down = a.view.row_stride;
  const Index across = a.view.col_stride;
  const Index depth = a.view.cols;
  for (Index part = 0; part < band_width; part += vectors * lanes<T>) {
    Combinations<T, vectors, Width> tile{};
    const T* factors = a.view.data + first * down;
    const T* row = x + part;
    _Pragma("GCC unroll 4") for (Index k = 0; k < depth; ++k, factors += across, row += band_width)
        tile.add(row, factors, down, Whole{});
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
    VERLA_UNROLL for (int v = 0; v < band_vectors<T>; ++v) at[v] += times(load(x + v * lanes<T>), factor);
  }

  /// xᴴ·column
  VERLA_INLINE T projection(const T* x) const {
    InnerProduct<T> sums[2] = {};
    VERLA_UNROLL for (int v = 0; v < band_vectors<T>; ++v) sums[v % 2].add(load(x + v * lanes<T>), at[v]);
    return InnerProduct<T>{sums[0].real + sums[1].real, sums[0].minus_imaginary + sums[1].minus_imaginary}.value();
  }
};

template <class T>
void multiply_square(const T* square, Index stride, const T* v, T tau, T* w) {
  BandColumn<T> sum{};
  for (int j = 0; j < band_width; ++j) sum.add(square + j * stride, v[j]);
  VERLA_UNROLL for (Lanes<T>& part : sum.at) part = times(part, tau);
  sum.write(w);
}

template <class T>
void reflect_band_rows(const T* stored, bool adjoint, T* c, Index stride, Index cols) {
  alignas(64) T v[band_width];
  BandColumn<T> column;
  column.read(stored);
  column.at[0] = Partial<T>(1).select(Lanes<T>{1}, column.at[0]);
  column.write(v);
  const T factor = -conjugate_if(adjoint, stored[0]);
  for (Index j = 0; j < cols; ++j) {
    column.read(c + j * stride);
    column.add(v, factor * column.projection(v));
    column.write(c + j * stride);
  }
}

template <class T>
void turn_bulge(T* square, Index stride, const T* w, const T* last_v, const T* v, T tau) {
  BandColumn<T> column;
  column.read(w);
  const T overlap = column.projection(v);
  T factors[band_width];
  for (int j = 1; j < band_width; ++j) {
    column.read(square + j * stride);
    factors[j] = conjugate(tau) * (overlap * conjugate(last_v[j]) - column.projection(v));
  }
  for (int j = 1; j < band_width; ++j) {
    column.read(square + j * stride);
    column.add(w, -conjugate(last_v[j]));
    column.add(v, factors[j]);
    column.write(square + j * stride);
  }
}

/// Takes the columns in groups whose diagonal entries lie in one vector.
template <class T>
void turn_diagonal(T* square, Index stride, const T* v, T tau) {
  constexpr Index width = lanes<T>;
  alignas(64) T y[band_width] = {};
  alignas(64) T from_above[band_width];
  for (Index left = 0; left < band_width; left += width) {
    InnerProduct<T> dots[width] = {};
    const auto add_rows = [&](Index i, auto entries_of) VERLA_INLINE_LAMBDA {
      Combination<T> sum{load(y + i), {}};
      VERLA_UNROLL for (int j = 0; j < width; ++j) {
        const Lanes<T> entries = entries_of(j, load(square + (left + j) * stride + i));
        sum.add(entries, v[left + j]);
        dots[j].add(entries, load(v + i));
      }
      store(y + i, sum.value());
    };
    add_rows(left, [](int j, Lanes<T> x) VERLA_INLINE_LAMBDA { return Partial<T>(j + 1).select(Lanes<T>{}, x); });
    for (Index i = left + width; i < band_width; i += width)
      add_rows(i, [](int /*j*/, Lanes<T> x) VERLA_INLINE_LAMBDA { return x; });
    VERLA_UNROLL for (int j = 0; j < width; ++j) from_above[left + j] =
        dots[j].value() + real_part(square[(left + j) * (stride + 1)]) * v[left + j];
  }

  BandColumn<T> w{};
  w.add(y, tau);
  w.add(from_above, tau);
  w.add(v, make_scalar<T>(real_part(conjugate(tau) * w.projection(v)) / -2));
  w.write(y);
  for (Index left = 0; left < band_width; left += width) {
    for (Index i = left; i < band_width; i += width) {
      const Lanes<T> vs = load(v + i);
      const Lanes<T> ws = load(y + i);
      VERLA_UNROLL for (int j = 0; j < width; ++j) {
        T* const to = square + (left + j) * stride + i;
        store(to, load(to) - times(vs, conjugate(y[left + j])) - times(ws, conjugate(v[left + j])));
      }
    }
  }
}

}  // namespace
}  // namespace verla::detail::cpu
