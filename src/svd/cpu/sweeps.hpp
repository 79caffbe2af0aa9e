// A round of Jacobi's method on a CPU. A vector's worth of pairs, of one matrix or of several, share the instructions
// that sum their lanes and plan their rotations. None is turned before all are planned, which hides the roots' latency.
#pragma once

#include "backends/cpu/simd/lanes.hpp"
#include "svd/jacobi_sweeps.hpp"

namespace verla::detail::cpu {
namespace {

template <class Crew>
class VectorSweeps : public JacobiSweeps<Crew> {
 public:
  using Base = JacobiSweeps<Crew>;
  using Base::Base;

  /// Game g is pair g / Together of matrix g % Together.
  template <int Together, class StateOf>
  VERLA_INLINE static void play_round(StateOf state, int round, const bool (&open)[Together],
                                      unsigned (&seen)[Together]) {
    const VectorSweeps any(state(0));
    const int count = any.columns / 2;
    const int games = count * Together;
    constexpr int most_vectors = divide_up(Together * Layout::order / 2, width);
    Pair pairs[Layout::order / 2];
    Overlaps found[most_vectors];
    Plans plans[most_vectors];
    for (unsigned i = 0; i < static_cast<unsigned>(count); ++i) {
      pairs[i] = any.pair_of(round, any.columns % 2 + static_cast<int>(i));
      for (unsigned k = 0, g = i * Together; k < Together; ++k, ++g)
        found[g / width].measure(g % width, state(k).work, pairs[i]);
    }
    for (int g = games; g % width != 0; ++g) found[g / width].clear(g % width);
    for (int v = 0; v * width < games; ++v) plans[v].make(found[v]);
    for (unsigned i = 0; i < static_cast<unsigned>(count); ++i) {
      const Pair pair = pairs[i];
      for (unsigned k = 0, g = i * Together; k < Together; ++k, ++g) {
        const Plans& plan = plans[g / width];
        const unsigned lane = g % width;
        if (plan.seen[lane] == 0 || !open[k]) continue;
        VectorSweeps(state(k)).apply(pair, {0, plan.c[lane], plan.s[lane], plan.into_p[lane], plan.into_q[lane]},
                                     state(k).turned(pair.p), state(k).turned(pair.q));
        seen[k] |= static_cast<unsigned>(plan.seen[lane]) & ~turns;
      }
    }
  }

 private:
  using typename Base::Layout, typename Base::T, typename Base::R;
  using typename Base::Pair, typename Base::Overlap, typename Base::Turn;
  using Loops = typename Layout::Loops;
  using V = typename Loops::V;

  using Exponent = typename Loops::Word;
  using Exponents = typename Loops::Words;

  static constexpr int width = lanes_in<V>;
  static constexpr unsigned turns = 1U << 31U;

  /// As column_factor, of the exponents that are negative.
  VERLA_INLINE static V factors(Exponents exponents) {
    const Exponents biased = (exponents < 0 ? exponents : 0) + exponent_bias<R>;
    return reinterpret_cast<V>((biased > 0 ? biased : 0) << fraction_bits<R>);
  }

  /// Each sum is still spread over the lanes of a vector.
  struct Overlaps {
    V alpha[width], beta[width], gamma[width], minus_imaginary[width];
    Exponent lead[width];

    VERLA_INLINE void clear(int i) {
      alpha[i] = beta[i] = gamma[i] = minus_imaginary[i] = V{};
      lead[i] = 0;
    }

    VERLA_INLINE void measure(unsigned i, const JacobiWork<Layout>& work, Pair pair) {
      const T* const x = work.turned[pair.p].at;
      const T* const y = work.turned[pair.q].at;
      const auto [real, other] = Loops::spread_dot(x, y);
      const V x_squares = Loops::spread_dot(x, x).real;
      beta[i] = Loops::spread_dot(y, y).real;
      alpha[i] = x_squares;
      gamma[i] = real;
      if constexpr (is_complex<T>) minus_imaginary[i] = other;
      lead[i] = work.exponents[pair.p] - work.exponents[pair.q];
    }
  };

  /// Turns, member by member, so that the compiler makes them in whole vectors.
  struct Plans {
    R c[width];
    T s[width], into_p[width], into_q[width];
    Bits<R> seen[width];  ///< Zero if there is nothing to do.

    VERLA_INLINE void make(const Overlaps& of) {
      R sums[6][width] = {};
      store(sums[0], sum_each(of.alpha));
      store(sums[1], sum_each(of.beta));
      store(sums[2], sum_each(of.gamma));
      if constexpr (is_complex<T>) store(sums[3], -sum_each(of.minus_imaginary));
      const Exponents lead = load_as<Exponents>(of.lead);
      store(sums[4], factors(lead));
      store(sums[5], factors(-lead));
      for (int i = 0; i < width; ++i) {
        const Overlap found{sums[0][i], sums[1][i], make_scalar<T>(sums[2][i], sums[3][i]), sums[4][i], sums[5][i]};
        const Turn turn = Base::plan(found);
        seen[i] = (turn.seen | turns) * Base::needs_turn(found);
        c[i] = turn.c;
        s[i] = turn.s;
        into_p[i] = turn.into_p;
        into_q[i] = turn.into_q;
      }
    }
  };
};

}  // namespace
}  // namespace verla::detail::cpu
