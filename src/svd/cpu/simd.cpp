// One thread is the whole crew, and holds the matrix on its stack. Vectors run along the columns.
#include "svd/cpu/simd.hpp"
#include "backends/cpu/simd/tables.hpp"
#include "svd/cpu/sweeps.hpp"
#include "svd/jacobi.hpp"
#include "svd/tuning.hpp"

namespace verla::detail::cpu {
namespace {

template <class V, int... Lane>
VERLA_INLINE auto greatest_lane(V v, std::integer_sequence<int, Lane...> /*half*/) {
  if constexpr (sizeof...(Lane) == 1) {
    return greater(v[0], v[1]);
  } else {
    const auto low = __builtin_shufflevector(v, v, Lane...);
    const auto high = __builtin_shufflevector(v, v, (Lane + sizeof...(Lane))...);
    return greatest_lane(low < high ? high : low, std::make_integer_sequence<int, sizeof...(Lane) / 2>{});
  }
}

/// As SliceLoops.
template <class T, int Length>
struct VectorLoops {
  using V = Lanes<T, lesser<int>(vector_bytes, Length * sizeof(T))>;
  using Word = std::make_signed_t<Bits<Real<T>>>;
  using Words = typename VectorOf<Word, sizeof(V)>::type;
  static constexpr int step = sizeof(V) / sizeof(T);

  VERLA_INLINE static void copy(T* to, const T* from) {
    VERLA_UNROLL for (int k = 0; k < Length; k += step) store(to + k, load_as<V>(from + k));
  }

  /// The parts of xᴴ·y, still spread over the lanes.
  struct Spread {
    V real;
    V minus_imaginary;
  };

  VERLA_INLINE static Spread spread_dot(const T* x, const T* y) {
    Spread sum{};
    VERLA_UNROLL for (int k = 0; k < Length; k += step) {
      sum.real += load_as<V>(x + k) * load_as<V>(y + k);
      if constexpr (is_complex<T>) sum.minus_imaginary += load_as<V>(x + k) * times_i(load_as<V>(y + k));
    }
    return sum;
  }

  VERLA_INLINE static T dot(const T* x, const T* y) {
    const Spread sum = spread_dot(x, y);
    return make_scalar<T>(sum_lanes(sum.real), -sum_lanes(sum.minus_imaginary));
  }

  VERLA_INLINE static Bits<Real<T>> largest(const T* x) {
    Words found{};
    VERLA_UNROLL for (int k = 0; k < Length; k += step) {
      const Words bits = load_as<Words>(x + k) & static_cast<Word>(~Bits<Real<T>>{0} >> 1U);
      found = found < bits ? bits : found;
    }
    return static_cast<Bits<Real<T>>>(greatest_lane(found, std::make_integer_sequence<int, lanes_in<V> / 2>{}));
  }

  VERLA_INLINE static void put(T* x, int place, T value) {
    Words places;
    V values;
    VERLA_UNROLL for (int lane = 0; lane < lanes_in<V>; ++lane) places[lane] = lane / parts<T>;
    VERLA_UNROLL for (int lane = 0; lane < lanes_in<V>; ++lane) values[lane] =
        lane % parts<T> == 0 ? real_part(value) : imaginary_part(value);
    VERLA_UNROLL for (int k = 0; k < Length; k += step) store(x + k, places == place - k ? values : load_as<V>(x + k));
  }

  VERLA_INLINE static void scale(T* x, Real<T> factor) {
    VERLA_UNROLL for (int k = 0; k < Length; k += step) store(x + k, load_as<V>(x + k) * factor);
  }

  VERLA_INLINE static void divide(T* x, const SquareRoot<Real<T>>& root) {
    VERLA_UNROLL for (int k = 0; k < Length; k += step) store(x + k, load_as<V>(x + k) / root.value);
  }

  VERLA_INLINE static void mix(T* to, Real<T> c, const T* x, T factor, const T* y) {
    VERLA_UNROLL for (int k = 0; k < Length; k += step) {
      V sum = load_as<V>(x + k) * c + load_as<V>(y + k) * real_part(factor);
      if constexpr (is_complex<T>) sum += times_i(load_as<V>(y + k)) * imaginary_part(factor);
      store(to + k, sum);
    }
  }
};

template <class T, int Order>
struct JacobiThread {
  using Layout = JacobiLayout<T, Order, 1, 1, VectorLoops>;

  VERLA_INLINE static int team() { return 0; }
  VERLA_INLINE static int lane() { return 0; }
  VERLA_INLINE static void sync() {}
  VERLA_INLINE static void sync_team() {}
  VERLA_INLINE static bool any_neighbour(bool flag) { return flag; }

  template <class Number, class Op>
  VERLA_INLINE static Number over_team(Number value, Op /*op*/) {
    return value;
  }
  template <class Number, class Op>
  VERLA_INLINE static Number over_crew(Number value, Op /*op*/) {
    return value;
  }
};

template <class T, int Order = 4>
void solve_on_stack(const SolveSmallSvd<T>& job, Index first, Index count) {
  if constexpr (Order < max_cpu_jacobi_order) {
    if (job.a.rows > Order) return solve_on_stack<T, 2 * Order>(job, first, count);
  }
  const SolveSmallSvd<T> own = job;  // no store through a view can change a local copy
  constexpr int together = Order <= 4 ? 16 : Order == 8 ? 2 : 1;
  alignas(cache_line_bytes) JacobiWork<typename JacobiThread<T, Order>::Layout> works[together];
  for (Index b = first; b < first + count; b += together)
    solve_by_jacobi<together, VectorSweeps>(JacobiThread<T, Order>{}, works, own, b, first + count);
}

template <class T>
constexpr SvdKernels<T> table_of<SvdKernels<T>>{solve_on_stack<T>};

}  // namespace

VERLA_EXPORT_TABLES(SvdKernels)

}  // namespace verla::detail::cpu
