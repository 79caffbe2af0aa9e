// One-sided Jacobi: rotations J make the columns of Rᴴ orthogonal, Rᴴ·J = V·Σ, and then A = (Q·J)·Σ·Vᴴ.
// See Demmel and Veselić, Jacobi's method is more accurate than QR (1992).
#pragma once

#include "numerics/verdict.hpp"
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
  static constexpr R wide_square = epsilon<R> / 16;
  static constexpr R real_square = 36 * epsilon<R> * epsilon<R>;
  static constexpr R rotated_square = 4 * epsilon<R> * epsilon<R>;

  /// In each round of a tournament, every column meets one other.
  [[nodiscard]] VERLA_INLINE unsigned sweep_once(bool open) const {
    const int pairs = (columns + 1) / 2;
    const int rounds = 2 * pairs - 1;
    unsigned seen = 0;
    for (int round = 0; round < rounds; ++round) {
      for (int first = Layout::teams == 1 ? columns % 2 : 0; first < pairs; first += Layout::teams) {
        const int pair = first + crew.team();
        const int p = round + pair - (round + pair >= rounds ? rounds : 0);
        const int q = pair == 0 ? rounds : round - pair + (round < pair ? rounds : 0);
        const bool plays = pair < pairs && q < columns;
        seen |= rotate(plays ? p : -1, q, open);
      }
      crew.sync();
    }
    return seen;
  }

  /// A team with nothing to do has p = −1, and takes part only in the collectives.
  [[nodiscard]] VERLA_INLINE unsigned rotate(int p, int q, bool open) const {
    Slice x{};
    Slice y{};
    int lead = 0;
    if (p >= 0) {
      x = this->turned(p);
      y = this->turned(q);
      lead = work.exponents[p] - work.exponents[q];
    }
    const R alpha = this->total(x.squares());
    const R beta = this->total(y.squares());
    const T gamma = this->total(x.dot(y));
    const R overlap = squared_modulus(gamma);
    if (!open || !(overlap > rotated_square * alpha * beta)) return 0;

    // The true columns are x·x_scale and y·y_scale, times a common factor.
    const R x_scale = column_factor<R>(lesser(lead, 0));
    const R y_scale = column_factor<R>(lesser(-lead, 0));
    const R both = x_scale * y_scale;
    const R difference = y_scale * y_scale * beta - x_scale * x_scale * alpha;
    const R inverse = inverse_sqrt(greater(difference * difference + 4 * both * both * overlap, smallest_normal<R>));
    const R c_squared = (1 + std::abs(difference) * inverse) / 2;
    const R secant = inverse_sqrt(c_squared);
    const R c = c_squared * secant;
    const T unscaled = gamma * std::copysign(inverse * secant, difference);
    const T s = unscaled * both;
    x.mixed(c, -conjugate(unscaled * (y_scale * y_scale)), y).store(work.turned[p], crew.lane());
    y.mixed(c, unscaled * (x_scale * x_scale), x).store(work.turned[q], crew.lane());
    x = this->basis(p);
    y = this->basis(q);
    x.mixed(c, -conjugate(s), y).store(work.basis[p], crew.lane());
    y.mixed(c, s, x).store(work.basis[q], crew.lane());
    return (overlap > real_square * alpha * beta ? real_cosine : 0) |
           (overlap > wide_square * alpha * beta ? wide_cosine : 0) |
           (squared_modulus(s) > wide_square ? wide_sine : 0);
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

template <class Crew>
class JacobiFinish : JacobiState<Crew> {
 public:
  using State = JacobiState<Crew>;
  using typename State::Layout, typename State::T, typename State::R, typename State::Slice;

  VERLA_INLINE explicit JacobiFinish(const State& state) : State(state) {}

  /// Normalises both sides, which also takes out what the rounding of the rotations has added to their lengths.
  VERLA_INLINE void normalise() const {
    this->for_columns(0, [&](int j) {
      Slice u = this->basis(j);
      Slice v = this->turned(j);
      const SquareRoot<R> u_length(this->total(u.squares()));
      const SquareRoot<R> v_length(this->total(v.squares()));
      if (j >= columns) return;
      for (T& x : u.at) x = make_scalar<T>(u_length.divide(real_part(x)), u_length.divide(imaginary_part(x)));
      for (T& x : v.at) x = make_scalar<T>(v_length.divide(real_part(x)), v_length.divide(imaginary_part(x)));
      u.store(work.basis[j], crew.lane());
      v.store(work.turned[j], crew.lane());
      if (crew.lane() != 0) return;
      const R value = u_length.divide(v_length.value);
      work.factors[j] = make_scalar<T>(value * power_of_two<R>(-scale_exponent(value)));
      work.exponents[j] += scale_exponent(value);
    });
    crew.sync();
  }

  /// Finds the place of each value, and returns whether all are in range.
  [[nodiscard]] VERLA_INLINE bool sort() const {
    unsigned overflows = 0;
    this->for_columns(0, [&](int j) {
      if (j >= columns || crew.lane() != 0) return;
      const int exponent = work.exponents[j];
      const R fraction = real_part(work.factors[j]);
      int place = 0;
      for (int k = 0; k < columns; ++k) {
        const int other = work.exponents[k];
        place +=
            other > exponent || (other == exponent && precedes(fraction, -j, real_part(work.factors[k]), -k)) ? 1 : 0;
      }
      work.keys[j] = place;
      if (exponent > exponent_bias<R>) overflows = 1;
    });
    crew.sync();
    return crew.over_crew(overflows, [](unsigned a, unsigned b) { return a | b; }) == 0;
  }

  /// The exact errors, against A as the caller holds it.
  [[nodiscard]] VERLA_INLINE Measurement<R> measure(const MatrixView<const T>& a, Index b, R largest) const {
    const Scaling<R> scaling(largest);
    const int exponent = scale_exponent(largest);
    Measurement<R> sums{0, 0, 0, static_cast<R>(2 * columns), 1, 0};
    this->for_columns(0, [&](int j) {
      const Slice u = this->basis(j);
      const Slice v = this->turned(j);
      Slice left;
      for (int k = 0; k < Layout::slice; ++k)
        left.at[k] = j < a.cols && this->row(k) < a.rows ? scaling.apply(entry_of(a, b, this->row(k), j)) : T{};
      sums.matrix += left.squares();
      R drift = 0;
      for (int l = 0; l < columns; ++l) {
        const Slice other = this->basis(l);
        const R value = real_part(work.factors[l]) * column_factor<R>(work.exponents[l] - exponent);
        left.add(conjugate(work.turned[l].at[j]) * -value, other);
        const T identity = make_scalar<T>(l == j ? 1 : 0);
        drift += squared_modulus(this->total(u.dot(other)) - identity) +
                 squared_modulus(this->total(v.dot(this->turned(l))) - identity);
      }
      sums.residual += left.squares();
      if (j < columns && crew.lane() == 0) sums.orthogonality += drift;
    });
    const auto plus = [](R x, R y) { return x + y; };
    sums.matrix = crew.over_crew(sums.matrix, plus);
    sums.residual = crew.over_crew(sums.residual, plus);
    sums.orthogonality = crew.over_crew(sums.orthogonality, plus);
    return sums;
  }

  /// With a `filling` that is not zero, writes that in the place of every entry.
  VERLA_INLINE void write(const SingularFactors<T>& to, Index b, R filling) const {
    const bool good = filling == 0;
    this->for_columns(0, [&](int j) {
      if (j >= columns) return;
      const int place = good ? work.keys[j] : j;
      const auto write_side = [&](const MatrixView<T>& side, const Slice& x, bool conjugated) {
        for (int k = 0; k < Layout::slice; ++k) {
          if (place < side.cols && this->row(k) < side.rows)
            entry_of(side, b, this->row(k), place) = good ? conjugate_if(conjugated, x.at[k]) : not_a_number<T>();
        }
      };
      write_side(to.left, this->basis(j), false);
      write_side(to.right, this->turned(j), true);
      if (crew.lane() != 0 || place >= to.values.size) return;
      to.values.data[b * to.values.batch_stride + place * to.values.stride] =
          good ? times_power_of_two(real_part(work.factors[j]), work.exponents[j]) : filling;
    });
  }

 private:
  using State::crew, State::work, State::columns;
};

/// A crew that has no matrix of its own is given another's, and is not `active`.
template <class Crew, class T>
VERLA_INLINE void solve_by_jacobi(const Crew& crew, JacobiWork<typename Crew::Layout>& work,
                                  const SolveSmallSvd<T>& job, Index b, bool active) {
  using R = Real<T>;
  const JacobiState<Crew> state{crew, work, static_cast<int>(greater(job.a.cols, job.factors.left.cols))};
  const JacobiStart<Crew> start(state);
  const JacobiFinish<Crew> finish(state);
  Survey<R> survey{};
  survey.largest = start.load(job.a, b);
  start.factor();
  survey.unconverged = JacobiSweeps<Crew>(state).run() ? 0 : 1;
  finish.normalise();
  const bool in_range = finish.sort();

  const Report report =
      job.check ? judge(survey, finish.measure(job.a, b, survey.largest), job.a.rows, 2 * state.columns, in_range)
                : judge_unmeasured(survey, in_range || job.reports == nullptr);
  if (!active) return;
  const bool good = report.status == Status::ok || report.status == Status::unchecked;
  const bool passes_on = job.reports == nullptr && !is_finite(survey.largest);
  finish.write(job.factors, b, good ? R{0} : passes_on ? survey.largest : not_a_number<R>());
  if (job.reports != nullptr && crew.team() == 0 && crew.lane() == 0) job.reports[b] = report;
}

}  // namespace verla::detail
