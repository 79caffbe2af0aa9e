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

  /// Returns whether they converged. A matrix that has is left alone, so its neighbours change none of its bits.
  [[nodiscard]] VERLA_INLINE bool run() const {
    bool open = true;
    crew.sync();
    for (int sweep = 0; sweep < max_svd_sweeps && crew.any_neighbour(open); ++sweep) {
      if (Layout::order > 8 && sweep > 0) rescale(open);
      const unsigned seen = crew.over_crew(sweep_once(open), [](unsigned a, unsigned b) { return a | b; });
      // What a rotation leaves of another pair's cosine is that cosine times its own sine.
      open = (seen & wide_cosine) != 0 || seen == (real_cosine | wide_sine);
    }
    return !open;
  }

 private:
  using State::crew, State::work, State::columns;

  // What a sweep has seen. `wide` is more than √ε/4, and `real` more than rounding errors leave.
  static constexpr unsigned real_cosine = 1;
  static constexpr unsigned wide_cosine = 2;
  static constexpr unsigned wide_sine = 4;
  static constexpr unsigned turns = 8;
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
    unsigned seen;  ///< Zero if there is nothing to do.
    R c;
    T s;
    T into_p;
    T into_q;
  };

  /// In each round of a tournament, every column meets one other.
  [[nodiscard]] VERLA_INLINE Pair pair_of(int round, int number) const {
    const int rounds = (columns - 1) | 1;
    if (2 * number > rounds) return {0, columns};
    return {round + number - (round + number >= rounds ? rounds : 0),
            number == 0 ? rounds : round - number + (round < number ? rounds : 0)};
  }

  [[nodiscard]] VERLA_INLINE unsigned sweep_once(bool open) const {
    unsigned seen = 0;
    for (int round = 0; round < ((columns - 1) | 1); ++round) {
      seen |= Layout::teams == 1 ? play_alone(round) : play(pair_of(round, crew.team()), open);
      crew.sync();
    }
    return seen & ~turns;
  }

  /// A team with nothing to do still takes part in the collectives.
  [[nodiscard]] VERLA_INLINE unsigned play(Pair pair, bool open) const {
    const bool plays = open && pair.q < columns;
    const Slice x = plays ? this->turned(pair.p) : Slice{};
    const Slice y = plays ? this->turned(pair.q) : Slice{};
    const Turn turn = plan(x, y, plays ? work.exponents[pair.p] - work.exponents[pair.q] : 0);
    if (turn.seen != 0) apply(pair, turn, x, y);
    return turn.seen;
  }

  /// All turns are planned first, so that a processor can overlap their roots.
  [[nodiscard]] VERLA_INLINE unsigned play_alone(int round) const {
    Turn planned[Layout::order / 2];
    unsigned seen = 0;
    for (int number = columns % 2; 2 * number < columns; ++number) {
      const auto [p, q] = pair_of(round, number);
      const Slice x = this->turned(p);
      const Slice y = this->turned(q);
      const Turn turn = plan(x, y, work.exponents[p] - work.exponents[q]);
      seen |= turn.seen;
      if constexpr (Layout::order > 4) {
        planned[number] = turn;
      } else if (turn.seen != 0) {
        apply({p, q}, turn, x, y);
      }
    }
    for (int number = columns % 2; Layout::order > 4 && 2 * number < columns; ++number) {
      const Pair pair = pair_of(round, number);
      if (planned[number].seen != 0) apply(pair, planned[number], this->turned(pair.p), this->turned(pair.q));
    }
    return seen;
  }

  /// x is 2^lead times as large beside y as it looks.
  [[nodiscard]] VERLA_INLINE Turn plan(const Slice& x, const Slice& y, int lead) const {
    const R alpha = this->total(x.squares());
    const R beta = this->total(y.squares());
    const T gamma = this->total(x.dot(y));
    const R overlap = squared_modulus(gamma);
    if (!(overlap > rotated_square * alpha * beta)) return {};

    const R x_scale = column_factor<R>(lesser(lead, 0));
    const R y_scale = column_factor<R>(lesser(-lead, 0));
    const R both = x_scale * y_scale;
    const R difference = y_scale * y_scale * beta - x_scale * x_scale * alpha;
    const R inverse = inverse_sqrt(greater(difference * difference + 4 * both * both * overlap, smallest_normal<R>));
    const R c_squared = (1 + std::abs(difference) * inverse) / 2;
    const R secant = inverse_sqrt(c_squared);
    const T unscaled = gamma * std::copysign(inverse * secant, difference);
    const T s = unscaled * both;
    const unsigned seen = (overlap > real_square * alpha * beta ? real_cosine : 0) |
                          (overlap > wide_square * alpha * beta ? wide_cosine : 0) |
                          (squared_modulus(s) > wide_square ? wide_sine : 0);
    return {seen | turns, c_squared * secant, s, -conjugate(unscaled * (y_scale * y_scale)),
            unscaled * (x_scale * x_scale)};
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
      if (!open || largest > R{0x1p-4}) return;
      const Scaling<R> scaling(largest);
      for (T& entry : x.at) entry = scaling.apply(entry);
      x.store(work.turned[j], crew.lane());
      if (crew.lane() == 0) work.exponents[j] += scale_exponent(largest);
    });
    crew.sync();
  }
};

}  // namespace verla::detail
