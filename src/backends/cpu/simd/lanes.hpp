// SIMD vectors of the instruction set that is being compiled for. Complex numbers lie in pairs of lanes.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include <utility>

#include "backends/cpu/simd/operands.hpp"

// For loops over arrays of vectors, which stay in registers only if every index is a constant.
#define VERLA_UNROLL _Pragma("GCC unroll 16")
#define VERLA_INLINE_LAMBDA __attribute__((always_inline))

namespace verla::detail::cpu {
namespace {

#if defined(__AVX512F__)
inline constexpr int vector_bytes = 64;
#elif defined(__AVX2__)
inline constexpr int vector_bytes = 32;
#else
inline constexpr int vector_bytes = 16;
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
inline constexpr bool has_32_registers = true;
#else
inline constexpr bool has_32_registers = false;
#endif

template <class E, int Bytes>
struct VectorOf {
  using type [[gnu::vector_size(Bytes)]] = E;
};

template <class T, int Bytes = vector_bytes>
using Lanes = typename VectorOf<Real<T>, Bytes>::type;

/// The T's in a vector.
template <class T>
inline constexpr Index lanes = vector_bytes / sizeof(T);

template <class V>
inline constexpr int lanes_in = sizeof(V) / sizeof(V{}[0]);

template <class V, class T>
VERLA_INLINE V load_as(const T* from) {
  V v;
  __builtin_memcpy(&v, from, sizeof(v));
  return v;
}

template <class T>
VERLA_INLINE Lanes<T> load(const T* from) {
  return load_as<Lanes<T>>(from);
}

template <class T, class V>
VERLA_INLINE void store(T* to, V v) {
  __builtin_memcpy(to, &v, sizeof(v));
}

/// Keeps GCC from loading a vector again for each instruction that uses it.
template <class V>
VERLA_INLINE V in_register(V v) {
#ifdef __AVX2__
  asm("" : "+v"(v));
#endif
  return v;
}

template <class R>
VERLA_INLINE Lanes<R> broadcast(R x) {
  return x - Lanes<R>{};
}

template <class V, int... Lane>
VERLA_INLINE V swap_pairs(V v, std::integer_sequence<int, Lane...> /*lanes*/) {
  return __builtin_shufflevector(v, v, (Lane ^ 1)...);
}

template <class V, int... Lane>
VERLA_INLINE V negate_odd(V v, std::integer_sequence<int, Lane...> /*lanes*/) {
  return v * V{(Lane % 2 == 0 ? 1 : -1)...};
}

template <class V>
VERLA_INLINE V conjugate_pairs(V v) {
  return negate_odd(v, std::make_integer_sequence<int, lanes_in<V>>{});
}

template <class V>
VERLA_INLINE V times_i(V v) {
  return swap_pairs(conjugate_pairs(v), std::make_integer_sequence<int, lanes_in<V>>{});
}

template <class V, int... Lane>
VERLA_INLINE auto add_halves(V v, std::integer_sequence<int, Lane...> /*lanes*/) {
  return __builtin_shufflevector(v, v, Lane...) + __builtin_shufflevector(v, v, (Lane + sizeof...(Lane))...);
}

template <class V>
VERLA_INLINE auto sum_lanes(V v) {
  if constexpr (lanes_in<V> == 2) {
    return v[0] + v[1];
  } else {
    return sum_lanes(add_halves(v, std::make_integer_sequence<int, lanes_in<V> / 2>{}));
  }
}

/// a's lanes whose number has `Bit` set change places with b's that have it clear.
template <int Bit, class V, int... Lane>
VERLA_INLINE void exchange_lanes(V& a, V& b, std::integer_sequence<int, Lane...> /*lanes*/) {
  const V first = __builtin_shufflevector(a, b, ((Lane & Bit) == 0 ? Lane : lanes_in<V> + Lane - Bit)...);
  b = __builtin_shufflevector(a, b, ((Lane & Bit) == 0 ? Lane + Bit : lanes_in<V> + Lane)...);
  a = first;
}

template <int Bit, class V>
VERLA_INLINE void exchange_lanes(V& a, V& b) {
  exchange_lanes<Bit>(a, b, std::make_integer_sequence<int, lanes_in<V>>{});
}

/// Lane i is the sum of the lanes of vectors[i].
template <class V, int Count = lanes_in<V>>
VERLA_INLINE V sum_each(const V* vectors) {
  if constexpr (Count == 1) {
    return vectors[0];
  } else {
    V a = sum_each<V, Count / 2>(vectors);
    V b = sum_each<V, Count / 2>(vectors + Count / 2);
    exchange_lanes<Count / 2>(a, b);
    return a + b;
  }
}

/// Access to all the lanes of a vector in memory.
struct Whole {
  template <class T>
  VERLA_INLINE Lanes<T> read(const T* from) const {
    return load(from);
  }
  template <class T>
  VERLA_INLINE void write(T* to, Lanes<T> v) const {
    store(to, v);
  }
  template <class V>
  [[nodiscard]] VERLA_INLINE V select(V inside, V /*outside*/) const {
    return inside;
  }
};

/// Access to the first `count` T's of a vector in memory. The others read as zero, and their memory is not touched.
template <class T>
class Partial {
 public:
  using V = Lanes<T>;

  VERLA_INLINE explicit Partial(Index count) : words_(static_cast<int>(count * sizeof(T) / sizeof(float))) {}

  VERLA_INLINE V read(const T* from) const {
#if defined(__AVX512F__)
    return reinterpret_cast<V>(_mm512_maskz_loadu_ps(bit_mask(), from));
#elif defined(__AVX2__)
    return reinterpret_cast<V>(_mm256_maskload_ps(reinterpret_cast<const float*>(from), lane_mask<__m256i>()));
#else
    V v{};
    for (int i = 0; i < lanes_in<V>; ++i) v[i] = holds(i) ? reinterpret_cast<const Real<T>*>(from)[i] : 0;
    return v;
#endif
  }

  VERLA_INLINE void write(T* to, V v) const {
#if defined(__AVX512F__)
    _mm512_mask_storeu_ps(to, bit_mask(), reinterpret_cast<__m512>(v));
#elif defined(__AVX2__)
    _mm256_maskstore_ps(reinterpret_cast<float*>(to), lane_mask<__m256i>(), reinterpret_cast<__m256>(v));
#else
    for (int i = 0; i < lanes_in<V>; ++i) {
      if (holds(i)) reinterpret_cast<Real<T>*>(to)[i] = v[i];
    }
#endif
  }

  [[nodiscard]] VERLA_INLINE V select(V inside, V outside) const {
    return lane_mask<decltype(V{} < V{})>() != 0 ? inside : outside;
  }

 private:
  [[nodiscard]] VERLA_INLINE bool holds(int lane) const { return lane * sizeof(Real<T>) < words_ * sizeof(float); }
  [[nodiscard]] VERLA_INLINE std::uint16_t bit_mask() const { return (1U << words_) - 1; }

  template <class Mask>
  [[nodiscard]] VERLA_INLINE Mask lane_mask() const {
    static constexpr std::int32_t word_numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return reinterpret_cast<Mask>(load(&word_numbers[0]) < words_);
  }

  int words_;  // of 32 bits
};

/// Calls visit(i, access) for vectors that cover entries first..end − 1. Whole ones start at multiples of their size.
template <class T, class Visit>
VERLA_INLINE void for_each_vector(Index first, Index end, Visit visit) {
  Index i = lesser(end, divide_up(first, lanes<T>) * lanes<T>);
  if (first < i) visit(first, Partial<T>(i - first));
  for (; i + lanes<T> <= end; i += lanes<T>) visit(i, Whole{});
  if (i < end) visit(i, Partial<T>(end - i));
}

/// A sum of vectors of T, each times a scalar T. The products with the two parts of the scalars are kept apart, so
/// that adding a term shuffles no lanes.
template <class T, class V = Lanes<T>>
struct Combination {
  V by_real;
  V by_imaginary;

  VERLA_INLINE void add(V v, T factor) {
    by_real += v * real_part(factor);
    if constexpr (is_complex<T>) by_imaginary += v * imaginary_part(factor);
  }

  [[nodiscard]] VERLA_INLINE V value(bool conjugate_factors = false) const {
    if constexpr (is_complex<T>) {
      return by_real + times_i(conjugate_factors ? -by_imaginary : by_imaginary);
    } else {
      return by_real;
    }
  }
};

/// The sums of a tile of combinations take three quarters of the registers.
inline constexpr int combined_vectors = has_32_registers ? 4 : 2;
template <class T>
inline constexpr int combined_columns = 6 / parts<T>;

template <class T, int Vectors, int Width>
struct Combinations {
  Combination<T> sums[Width][Vectors];

  /// Adds a column times a row of factors.
  template <class Access>
  VERLA_INLINE void add(const T* column, const T* factors, Index stride, Access access) {
    Lanes<T> entries[Vectors];
    VERLA_UNROLL for (int v = 0; v < Vectors; ++v) entries[v] = access.read(column + v * lanes<T>);
    VERLA_UNROLL for (int j = 0; j < Width; ++j) {
      VERLA_UNROLL for (int v = 0; v < Vectors; ++v) sums[j][v].add(entries[v], factors[j * stride]);
    }
  }

  /// Calls write(address, sum) for each vector.
  template <class Write>
  VERLA_INLINE void deliver(T* corner, Index stride, bool conjugate_factors, Write write) const {
    VERLA_UNROLL for (int j = 0; j < Width; ++j) {
      VERLA_UNROLL for (int v = 0; v < Vectors; ++v)
          write(corner + j * stride + v * lanes<T>, sums[j][v].value(conjugate_factors));
    }
  }
};

/// Σ conj(aᵢ)·xᵢ, lane by lane.
template <class T>
struct InnerProduct {
  Lanes<T> real;
  Lanes<T> minus_imaginary;

  VERLA_INLINE void add(Lanes<T> a, Lanes<T> x) {
    real += a * x;
    if constexpr (is_complex<T>) minus_imaginary += a * times_i(x);
  }

  VERLA_INLINE InnerProduct operator+(const InnerProduct& other) const {
    return {real + other.real, minus_imaginary + other.minus_imaginary};
  }

  [[nodiscard]] VERLA_INLINE T value() const { return make_scalar<T>(sum_lanes(real), -sum_lanes(minus_imaginary)); }
};

/// The values of up to a vector's worth of inner products, and zeros after them.
template <int Count, class T>
VERLA_INLINE Lanes<T> values_of(const InnerProduct<T>* products) {
  Lanes<T> vectors[lanes<Real<T>>] = {};
  VERLA_UNROLL for (int k = 0; k < Count; ++k) {
    vectors[k * parts<T>] = products[k].real;
    if constexpr (is_complex<T>) vectors[2 * k + 1] = -products[k].minus_imaginary;
  }
  return sum_each(vectors);
}

}  // namespace
}  // namespace verla::detail::cpu
