// Arithmetic on small matrices, one in each lane. No operation mixes lanes, so no matrix affects another.
#pragma once

#include "cpu/simd/lanes.hpp"

namespace verla::detail::cpu {
namespace {

/// One vector's worth of a Bundle, in registers.
template <class T>
struct Slice {
  Lanes<T> re;
  Lanes<T> im;

  VERLA_INLINE static Slice read(const Bundle<T>& from, Index lane) {
    return {load(from.part[0] + lane), is_complex<T> ? load(from.part[parts<T> - 1] + lane) : Lanes<T>{}};
  }

  VERLA_INLINE void write(Bundle<T>& to, Index lane) const {
    store(to.part[0] + lane, re);
    if constexpr (is_complex<T>) store(to.part[1] + lane, im);
  }

  VERLA_INLINE Slice operator-() const { return {-re, -im}; }
  [[nodiscard]] VERLA_INLINE Slice conjugated() const { return {re, -im}; }

  /// this + a·b
  [[nodiscard]] VERLA_INLINE Slice plus(const Slice& a, const Slice& b) const {
    if constexpr (is_complex<T>) {
      return {re + a.re * b.re - a.im * b.im, im + a.re * b.im + a.im * b.re};
    } else {
      return {re + a.re * b.re, im};
    }
  }
};

/// Four independent sums hide the latency of a multiply-add.
template <class T>
inline constexpr int slices_at_once = 4 / parts<T>;

/// Calls visit<Width>(first, lane) for groups that cover `size` items, and for each vector of a Bundle.
template <class T, class Visit>
VERLA_INLINE void for_each_slice_group(Index size, Visit visit) {
  for (Index lane = 0; lane < Bundle<T>::size; lane += lanes<Real<T>>) {
    Index first = 0;
    for (; first + slices_at_once<T> <= size; first += slices_at_once<T>) {
      visit.template operator()<slices_at_once<T>>(first, lane);
    }
    for (; first < size; ++first) visit.template operator()<1>(first, lane);
  }
}

template <class T>
void reflect_bundles(const Bundle<T>* v, const Bundle<T>& tau, const Columns<Bundle<T>>& columns) {
  using S = Slice<T>;
  const Columns<Bundle<T>> c = columns;
  for_each_slice_group<T>(c.cols, [&]<int Width>(Index first, Index lane) {
    Bundle<T>* group = c.data + first * c.stride;
    S heads[Width];
    S steps[Width];
    VERLA_UNROLL for (int j = 0; j < Width; ++j) steps[j] = heads[j] = S::read(group[j * c.stride], lane);
    for (Index i = 1; i < c.rows; ++i) {
      const S entry = S::read(v[i], lane).conjugated();
      VERLA_UNROLL for (int j = 0; j < Width; ++j) {
        steps[j] = steps[j].plus(entry, S::read(group[i + j * c.stride], lane));
      }
    }
    VERLA_UNROLL for (int j = 0; j < Width; ++j) {
      steps[j] = S{}.plus(-S::read(tau, lane), steps[j]);
      S{heads[j].re + steps[j].re, heads[j].im + steps[j].im}.write(group[j * c.stride], lane);
    }
    for (Index i = 1; i < c.rows; ++i) {
      const S entry = S::read(v[i], lane);
      VERLA_UNROLL for (int j = 0; j < Width; ++j) {
        S::read(group[i + j * c.stride], lane).plus(entry, steps[j]).write(group[i + j * c.stride], lane);
      }
    }
  });
}

template <class T>
void subtract_bundle_product(const Operand<Bundle<T>>& operand, const Bundle<T>* x, Bundle<T>* y) {
  using S = Slice<T>;
  const MatrixView<const Bundle<T>> a = operand.view;
  // y − conj(a)·x is the conjugate of conj(y) − a·conj(x).
  const auto oriented = [conjugated = operand.conjugated](S s)
                            VERLA_INLINE_LAMBDA { return is_complex<T> && conjugated ? s.conjugated() : s; };
  for_each_slice_group<T>(a.rows, [&]<int Height>(Index first, Index lane) {
    S sums[Height];
    VERLA_UNROLL for (int i = 0; i < Height; ++i) sums[i] = oriented(S::read(y[first + i], lane));
    for (Index k = 0; k < a.cols; ++k) {
      const S factor = -oriented(S::read(x[k], lane));
      VERLA_UNROLL for (int i = 0; i < Height; ++i) {
        sums[i] = sums[i].plus(S::read(a.data[(first + i) * a.row_stride + k * a.col_stride], lane), factor);
      }
    }
    VERLA_UNROLL for (int i = 0; i < Height; ++i) oriented(sums[i]).write(y[first + i], lane);
  });
}

}  // namespace
}  // namespace verla::detail::cpu
