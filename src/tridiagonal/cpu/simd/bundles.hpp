// The eigensolver's loops on small matrices, one in each lane. What a lane goes through depends on no other.
#pragma once

#include "backends/cpu/simd/slices.hpp"
#include "numerics/ql_sweep.hpp"

namespace verla::detail::cpu {
namespace {

/// Hᴴ·A·H = A − v·wᴴ − w·vᴴ, with w = τ·A·v − ½·|τ|²·(vᴴ·A·v)·v.
template <class T>
void reflect_hermitian_bundles(const Bundle<T>* v, const Bundle<T>& tau, const Columns<Bundle<T>>& columns) {
  using S = Slice<T>;
  const Columns<Bundle<T>> a = columns;
  for (Index lane = 0; lane < Bundle<T>::size; lane += lanes<Real<T>>) {
    S w[max_bundled_order];
    Lanes<T> form{};
    for (Index i = 0; i < a.rows; ++i) w[i] = S{};
    for (Index j = 0; j < a.rows; ++j) {
      const Bundle<T>* column = a.data + j * a.stride;
      const S factor = S::read(v[j], lane);
      S sum = w[j].plus(S::read(column[j], lane), factor);
      for (Index i = j + 1; i < a.rows; ++i) {
        const S entry = S::read(column[i], lane);
        w[i] = w[i].plus(entry, factor);
        sum = sum.plus(entry.conjugated(), S::read(v[i], lane));
      }
      w[j] = sum;
      form += S{}.plus(factor.conjugated(), sum).re;
    }
    const S scale = S::read(tau, lane);
    const S correction{S{}.plus(scale.conjugated(), scale).re * form * Real<T>{-0.5}, {}};
    for (Index i = 0; i < a.rows; ++i) w[i] = S{}.plus(scale, w[i]).plus(correction, S::read(v[i], lane));
    for (Index j = 0; j < a.rows; ++j) {
      Bundle<T>* column = a.data + j * a.stride;
      const S by_v = -w[j].conjugated();
      const S by_w = -S::read(v[j], lane).conjugated();
      for (Index i = j; i < a.rows; ++i)
        S::read(column[i], lane).plus(S::read(v[i], lane), by_v).plus(w[i], by_w).write(column[i], lane);
    }
  }
}

/// As ScalarFunctions, for each lane.
template <class R>
struct LaneFunctions {
  using Element = R;
  using V = Lanes<R>;

  VERLA_INLINE static V absolute(V x) { return x < 0 ? -x : x; }
  VERLA_INLINE static V with_sign_of(V positive, V x) { return x < 0 ? -positive : positive; }
  VERLA_INLINE static V inverse_root(V x) {
#if defined(__AVX512F__)
    // An estimate of 14 bits and Newton's steps take half the time of a root and a division.
    V y;
    if constexpr (sizeof(R) == 4) {
      y = _mm512_maskz_rsqrt14_ps(0xffff, x);
    } else {
      y = _mm512_maskz_rsqrt14_pd(0xff, x);
      y += (1 - x * y * y) * (y / 2);
    }
    return y + (1 - x * y * y) * (y / 2);
#else
    for (int i = 0; i < lanes_in<V>; ++i) x[i] = sizeof(R) == 4 ? __builtin_sqrtf(x[i]) : __builtin_sqrt(x[i]);
    return 1 / x;
#endif
  }
};

/// The QL iteration on one vector's worth of a Bundle. Each lane sweeps its own topmost unreduced block, and sits out
/// the steps that lie outside it. Places are held as floating-point numbers, so that their comparisons are masks.
template <class R>
class LaneIteration {
 public:
  using V = Lanes<R>;
  using Sweep = QlSweep<V, LaneFunctions<R>>;

  LaneIteration(Bundle<R>* d, Bundle<R>* e, const Columns<Bundle<R>>& basis, Index lane)
      : d_(d), e_(e), basis_(basis), lane_(lane) {}

  [[nodiscard]] Index top() const { return top_; }
  [[nodiscard]] Index bottom() const { return bottom_; }

  /// Not zero in the lanes that have a block.
  [[nodiscard]] V unconverged() const { return last_; }

  /// Starts a sweep. A lane that has no block gets first = n and last = 0.
  VERLA_INLINE void find_blocks() {
    const Index n = basis_.cols;
    first_ = broadcast(static_cast<R>(n));
    last_ = V{};
    V d_first{};
    V d_second{};
    V d_last{};
    V e_first = broadcast(R{1});
    for (Index i = n - 2; i >= top_; --i) {
      const V above = get(d_[i]);
      const V below = get(d_[i + 1]);
      const V coupling = is_negligible<V, LaneFunctions<R>>(get(e_[i]), above, below) ? V{} : get(e_[i]);
      put(e_[i], coupling);
      const V place = broadcast(static_cast<R>(i));
      const auto joined = coupling != 0;
      const auto starts = (joined ? first_ : place + 1) != place + 1;
      last_ = starts ? place + 1 : last_;
      d_last = starts ? below : d_last;
      first_ = joined ? place : first_;
      d_first = joined ? above : d_first;
      d_second = joined ? below : d_second;
      e_first = joined ? coupling : e_first;
    }
    R top = first_[0];
    R bottom = last_[0];
    for (int k = 1; k < lanes_in<V>; ++k) {
      top = lesser<R>(top, first_[k]);
      bottom = greater<R>(bottom, last_[k]);
    }
    top_ = static_cast<Index>(top);
    bottom_ = static_cast<Index>(bottom);
    chain_ = start_ = Sweep(d_first, d_second, e_first, d_last);
  }

  /// For i from below the bottom up to the top.
  VERLA_INLINE void take_step(Index i) {
    const V place = broadcast(static_cast<R>(i));
    const auto inside = (place < last_ ? place : first_ - 1) >= first_;
    const auto step = chain_.step(get(d_[i]), get(d_[i + 1]), get(e_[i]));
    put(d_[i + 1], inside ? step.diagonal : get(d_[i + 1]));
    put(e_[i + 1], (place + 1 < last_ ? place : first_ - 1) >= first_ ? step.off_diagonal : get(e_[i + 1]));
    put(d_[i], place == first_ ? chain_.top_diagonal(get(d_[i])) : get(d_[i]));
    put(e_[i], place == first_ ? chain_.top_off_diagonal() : get(e_[i]));
    chain_.restart_unless(inside, start_);
    rotate(i, inside, step.c, step.s);
  }

 private:
  [[nodiscard]] VERLA_INLINE V get(const Bundle<R>& from) const { return load(from.part[0] + lane_); }
  VERLA_INLINE void put(Bundle<R>& to, V x) const { store(to.part[0] + lane_, x); }

  template <class Mask>
  VERLA_INLINE void rotate(Index i, Mask inside, V c, V s) const {
    Bundle<R>* const left = basis_.data + i * basis_.stride;
    Bundle<R>* const right = left + basis_.stride;
    const Index lane = lane_;
    for (Index row = 0, rows = basis_.rows; row < rows; ++row) {
      const V x = load(left[row].part[0] + lane);
      const V y = load(right[row].part[0] + lane);
      store(left[row].part[0] + lane, inside ? c * x - s * y : x);
      store(right[row].part[0] + lane, inside ? s * x + c * y : y);
    }
  }

  Bundle<R>* d_;
  Bundle<R>* e_;
  Columns<Bundle<R>> basis_;
  Index lane_;
  Index top_ = 0;  // the blocks of all lanes lie in top_..bottom_
  Index bottom_ = 0;
  V first_{};
  V last_{};
  Sweep start_{V{}, V{}, broadcast(R{1}), V{}};
  Sweep chain_ = start_;
};

/// Each step waits for the root and the quotient of the one before, so the vectors of a Bundle take turns.
template <class R>
Bundle<R> diagonalize_bundles(Bundle<R>* d, Bundle<R>* e, const Columns<Bundle<R>>& basis) {
  constexpr Index together = lesser<Index>(2, Bundle<R>::size / lanes<R>);
  Bundle<R> unconverged;
  for (Index lane = 0; lane < Bundle<R>::size; lane += together * lanes<R>) {
    LaneIteration<R> vectors[] = {{d, e, basis, lane}, {d, e, basis, lane + lanes<R>}};
    for (Index sweeps = 0;; ++sweeps) {
      Index top = basis.cols;
      Index bottom = 0;
      VERLA_UNROLL for (Index k = 0; k < together; ++k) {
        vectors[k].find_blocks();
        top = lesser(top, vectors[k].top());
        bottom = greater(bottom, vectors[k].bottom());
      }
      if (bottom == 0 || sweeps == max_sweeps_per_eigenvalue * basis.cols) break;
      for (Index i = bottom - 1; i >= top; --i) {
        VERLA_UNROLL for (Index k = 0; k < together; ++k) vectors[k].take_step(i);
      }
    }
    for (Index k = 0; k < together; ++k) store(unconverged.part[0] + lane + k * lanes<R>, vectors[k].unconverged());
  }
  return unconverged;
}

}  // namespace
}  // namespace verla::detail::cpu
