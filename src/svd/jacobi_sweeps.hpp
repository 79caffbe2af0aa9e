// One-sided Jacobi: rotations J make the columns of Rᴴ orthogonal, Rᴴ·J = V·Σ, and then A = (Q·J)·Σ·Vᴴ.
// See Demmel and Veselić, Jacobi's method is more accurate than QR (1992).
#pragma once

#include "svd/jacobi_start.hpp"

namespace verla::detail {

/// Random matrices of order 64 take about eight.
inline constexpr int max_svd_sweeps = 40;

template <class Crew>
class JacobiSweeps : JacobiState<Crew> {
 public:
  using State = JacobiState<Crew>;
  using typename State::Layout, typename State::T, typename State::R, typename State::Slice;

  VERLA_INLINE explicit JacobiSweeps(const State& state) : State(state) {}

  /// In each round of a tournament, every column meets one other.
  VERLA_INLINE static int rounds_of(int columns) { return (columns - 1) | 1; }

  /// Adds to what each matrix has `seen`. One that has converged is left alone, so its neighbours change none of its
  /// bits.
  template <int Together, class StateOf>
  VERLA_INLINE static void play_round(StateOf state, int round, const bool (&open)[Together],
                                      unsigned (&seen)[Together]) {
    static_assert(Together == 1);
    const JacobiSweeps own(state(0));
    if constexpr (Layout::teams == 1) {
      static_assert(Layout::order <= 4);
      if (!open[0]) return;
      if (own.columns % 2 == 0) seen[0] |= own.play(own.pair_of(round, 0), true);
      seen[0] |= own.play(own.pair_of(round, 1), true);
    } else {
      seen[0] |= own.play(own.pair_of(round, own.crew.team()), open[0]);
      own.crew.sync();
    }
  }

  /// From what a sweep has seen, whether another is needed.
  [[nodiscard]] VERLA_INLINE bool end_sweep(unsigned seen) const {
    seen = crew.over_crew(seen, [](unsigned a, unsigned b) { return a | b; });
    // What a rotation leaves of another pair's cosine is that cosine times its own sine.
    const bool open = (seen & wide_cosine) != 0 || seen == (real_cosine | wide_sine);
    if constexpr (Layout::order > 8) rescale(open);
    return open;
  }

 protected:
  using State::crew, State::work, State::columns;

  // What a sweep has seen. `wide` is more than √ε/4, and `real` more than rounding errors leave.
  static constexpr unsigned real_cosine = 1;
  static constexpr unsigned wide_cosine = 2;
  static constexpr unsigned wide_sine = 4;
  static constexpr R wide_square = epsilon<R> / 16;
  static constexpr R real_square = 36 * epsilon<R> * epsilon<R>;
  static constexpr R rotated_square = 4 * epsilon<R> * epsilon<R>;

  /// Two columns, of which `q` is padding if they are not to play.
  struct Pair {
    int p;
    int q;
  };

  /// The true columns are those that are held, each in its own scale. So their sines differ.
  struct Turn {
    Bits<R> seen;
    R c;
    T s;
    T into_p;
    T into_q;
  };

  /// Of two columns x and y as they are held. The true ones are these times their scales, and a common factor.
  struct Overlap {
    R alpha;
    R beta;
    T gamma;
    R x_scale;
    R y_scale;
  };

  [[nodiscard]] VERLA_INLINE Pair pair_of(int round, int number) const {
    const int rounds = rounds_of(columns);
    if (2 * number > rounds) return {0, columns};
    return {round + number - (round + number >= rounds ? rounds : 0),
            number == 0 ? rounds : round - number + (round < number ? rounds : 0)};
  }

  /// A team with nothing to do still takes part in the collectives.
  [[nodiscard]] VERLA_INLINE unsigned play(Pair pair, bool open) const {
    const bool plays = open && pair.q < columns;
    const Slice x = plays ? this->turned(pair.p) : Slice{};
    const Slice y = plays ? this->turned(pair.q) : Slice{};
    const Overlap overlap = measure(x, y, plays ? work.exponents[pair.p] - work.exponents[pair.q] : 0);
    if (!needs_turn(overlap)) return 0;
    const Turn turn = plan(overlap);
    apply(pair, turn, x, y);
    return static_cast<unsigned>(turn.seen);
  }

  /// x is 2^lead times as large beside y as it looks.
  [[nodiscard]] VERLA_INLINE Overlap measure(const Slice& x, const Slice& y, int lead) const {
    return {this->total(x.squares()), this->total(y.squares()), this->total(x.dot(y)),
            column_factor<R>(lesser(lead, 0)), column_factor<R>(lesser(-lead, 0))};
  }

  VERLA_INLINE static bool needs_turn(const Overlap& of) {
    return squared_modulus(of.gamma) > rotated_square * of.alpha * of.beta;
  }

  VERLA_INLINE static Turn plan(const Overlap& of) {
    const R overlap = squared_modulus(of.gamma);
    const R both = of.x_scale * of.y_scale;
    const R x_weight = of.x_scale * of.x_scale;
    const R y_weight = of.y_scale * of.y_scale;
    const R difference = y_weight * of.beta - x_weight * of.alpha;
    const R spread =
        SquareRoot<R>(greater(difference * difference + 4 * both * both * overlap, smallest_normal<R>)).value;
    const R adjacent = std::abs(difference) + spread;
    const R unit = inverse_sqrt(2 * spread * adjacent);
    const T unscaled = of.gamma * std::copysign(2 * unit, difference);
    const T s = unscaled * both;
    const R lengths = of.alpha * of.beta;
    const Bits<R> seen = Bits<R>{overlap > real_square * lengths} * real_cosine |
                         Bits<R>{overlap > wide_square * lengths} * wide_cosine |
                         Bits<R>{squared_modulus(s) > wide_square} * wide_sine;
    return {seen, adjacent * unit, s, -conjugate(unscaled * y_weight), unscaled * x_weight};
  }

  VERLA_INLINE void apply(Pair pair, const Turn& turn, const Slice& x, const Slice& y) const {
    x.mixed(turn.c, turn.into_p, y).store(work.turned[pair.p], crew.lane());
    y.mixed(turn.c, turn.into_q, x).store(work.turned[pair.q], crew.lane());
    const Slice u = this->basis(pair.p);
    const Slice v = this->basis(pair.q);
    u.mixed(turn.c, -conjugate(turn.s), v).store(work.basis[pair.p], crew.lane());
    v.mixed(turn.c, turn.s, u).store(work.basis[pair.q], crew.lane());
  }

  /// Columns shrink as far as those of Rᴴ were dependent, which for Kahan's matrix is beyond what can be squared.
  VERLA_INLINE void rescale(bool open) const {
    this->for_columns(0, [&](int j) {
      Slice x = this->turned(j);
      const R largest = this->largest(x);
      if (!open || largest > R{0x1p-8}) return;
      x.scale(-scale_exponent(largest));
      x.store(work.turned[j], crew.lane());
      if (crew.lane() == 0) work.exponents[j] += scale_exponent(largest);
    });
    crew.sync();
  }
};

}  // namespace verla::detail
