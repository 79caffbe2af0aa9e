// What the vector reductions accumulate. A total starts as {}, takes entries by add(x, y, index) with ascending
// indices, joins another by +, and ends in result().
#pragma once

#include "numerics/scalar.hpp"

namespace verla::detail {

/// Σ x·y
template <class T>
struct ProductTotal {
  using Result = T;
  static constexpr bool reads_y = true;

  T sum;

  VERLA_INLINE void add(T x, T y, Index /*index*/) { sum = add_product(sum, x, y); }
  friend VERLA_INLINE ProductTotal operator+(ProductTotal a, ProductTotal b) { return {a.sum + b.sum}; }
  [[nodiscard]] VERLA_INLINE T result() const { return sum; }
};

/// |re| + |im|, which is how the BLAS measures an entry.
template <class T>
VERLA_INLINE Real<T> taxicab_size(T x) {
  if constexpr (is_complex<T>) {
    return std::abs(x.re) + std::abs(x.im);
  } else {
    return std::abs(x);
  }
}

/// Σ |re x| + |im x|
template <class R>
struct SizeTotal {
  using Result = R;
  static constexpr bool reads_y = false;

  R sum;

  template <class T>
  VERLA_INLINE void add(T x, T /*y*/, Index /*index*/) {
    sum += taxicab_size(x);
  }
  friend VERLA_INLINE SizeTotal operator+(SizeTotal a, SizeTotal b) { return {a.sum + b.sum}; }
  [[nodiscard]] VERLA_INLINE R result() const { return sum; }
};

/// √Σ |x|², by Blue's method: small, middling and large parts are summed apart, each at a scale of its own.
template <class R>
struct SquareTotal {
  using Result = R;
  static constexpr bool reads_y = false;

  R small;
  R middling;  ///< Takes NaN too.
  R large;

  template <class T>
  VERLA_INLINE void add(T x, T /*y*/, Index /*index*/) {
    add_part(std::abs(real_part(x)));
    if constexpr (is_complex<T>) add_part(std::abs(x.im));
  }

  friend VERLA_INLINE SquareTotal operator+(SquareTotal a, SquareTotal b) {
    return {a.small + b.small, a.middling + b.middling, a.large + b.large};
  }

  [[nodiscard]] VERLA_INLINE R result() const {
    if (large != 0) return std::sqrt(large + middling * down * down) * up;
    if (middling != 0) return std::sqrt(middling + small * down * down);
    return std::sqrt(small) * down;
  }

 private:
  // With these, every scaled square but zero is a normal number, and 2⁶⁰ of them add up to a finite one.
  static constexpr R least_middling = static_cast<R>(sizeof(R) == 4 ? 0x1p-62 : 0x1p-480);
  static constexpr R least_large = static_cast<R>(sizeof(R) == 4 ? 0x1p33 : 0x1p480);
  static constexpr R up = least_large / least_middling;
  static constexpr R down = 1 / up;

  /// Selects values rather than sums, which a GPU compiler would address in memory.
  VERLA_INLINE void add_part(R size) {
    const bool is_large = size >= least_large;
    const bool is_small = size < least_middling;
    const R scaled = size * (is_large ? down : is_small ? up : 1);
    const R square = scaled * scaled;
    large += is_large ? square : 0;
    small += is_small ? square : 0;
    middling += is_large || is_small ? 0 : square;
  }
};

/// The first index at which |re x| + |im x| is largest, where NaN is the largest of all; −1 if there is no entry.
template <class R>
struct LargestEntry {
  using Result = Index;
  static constexpr bool reads_y = false;

  Bits<R> rank;  ///< Zero before the first entry.
  Index index;

  template <class T>
  VERLA_INLINE void add(T x, T /*y*/, Index at) {
    const Bits<R> candidate = rank_of(x);
    if (candidate > rank) *this = {candidate, at};
  }

  friend VERLA_INLINE LargestEntry operator+(LargestEntry a, LargestEntry b) {
    return b.rank > a.rank || (b.rank == a.rank && b.index < a.index) ? b : a;
  }

  [[nodiscard]] VERLA_INLINE Index result() const { return rank == 0 ? -1 : index; }

 private:
  /// A positive integer that orders as the size does, even where the sum of two finite parts overflows.
  template <class T>
  VERLA_INLINE static Bits<R> rank_of(T x) {
    constexpr Bits<R> of_nan = ~Bits<R>{0};
    constexpr Bits<R> doubling = Bits<R>{1} << (sizeof(R) == 4 ? FLT_MANT_DIG - 1 : DBL_MANT_DIG - 1);
    const R size = taxicab_size(x);
    if (size <= largest_finite<R>) return same_bits<Bits<R>>(size) + 1;
    return std::isnan(size) ? of_nan : same_bits<Bits<R>>(taxicab_size(x * R{0.5})) + doubling + 1;
  }
};

}  // namespace verla::detail
