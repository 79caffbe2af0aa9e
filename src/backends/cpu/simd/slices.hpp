// Arithmetic on small matrices, one in each lane. No operation mixes lanes, so no matrix affects another.
#pragma once

#include "backends/cpu/simd/lanes.hpp"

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

}  // namespace
}  // namespace verla::detail::cpu
