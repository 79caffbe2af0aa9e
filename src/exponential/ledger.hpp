// Follows one exponential from trace to trace: makes its plan, checks each step, and estimates the error.
//
// The matrix that is squared is held as D + E, where D is diagonal with ones and zeros:
//
//   (D + E)² = D + (D·E + E·D + E²).
//
// D starts as I. A one moves into E once its entry of E exceeds ½. So a slow mode is never rounded against 1, however
// many squarings a fast one needs, and a mode that decays still reaches zero.
//
// The check is Freivalds's (1977), from both sides: uᵀ·M²·v = (uᵀ·M)·(M·v) takes one trace of M. The polynomial is
// compared in that way with the plain series. docs/exponential.md says what this proves.
#pragma once

#include "exponential/lines.hpp"
#include "exponential/taylor.hpp"
#include "numerics/verdict.hpp"
#include "runtime/crew.hpp"

namespace verla::detail {

/// It starts as zero bytes. Each of a crew has a copy, and calls every function.
template <class T, int Pairs>
class Ledger {
 public:
  using R = Real<T>;
  using Own = TraceLines<T, Pairs>;

  TaylorPlan<R> plan;

  [[nodiscard]] VERLA_INLINE bool is_sound() const { return status_ == Status::unchecked; }
  [[nodiscard]] VERLA_INLINE bool is_active() const { return is_sound() && !is_finished_; }

  /// Each trace of B gives two terms of the series, and the last gives two that the polynomial lacks.
  [[nodiscard]] VERLA_INLINE int series_traces_left() const { return plan.order / 2 + 1 - series_traces_; }

  VERLA_INLINE void fail() { status_ = Status::check_failed; }

  /// After a trace of A without its diagonal.
  template <class Crew, class Diagonal>
  VERLA_INLINE void take_input(const Crew& crew, const Own& lines, Diagonal diagonal, std::uint64_t seed) {
    const R length = to_modulus * static_cast<R>(lines.n);
    R mean = 0;
    R crossing = 0;
    R probed = 0;
    for_own_rows(crew, 0, lines.n, [&](Index i) {
      LineSizes<R> row = lines.row(i).sizes;
      LineSizes<R> col = lines.col(i).sizes;
      const R own = traced_size(diagonal(i));
      lines.rates[i] = epsilon<R> * to_modulus * own + epsilon<R> * length * lane_root(row.mean) * lane_root(col.mean);
      lines.ones[i] = 1;
      lines.draw_probes(seed, i);
      probed += magnitude(lines.left[i] * lines.right[i]);
      row.add(own, lines.share());
      col.add(own, lines.share());
      // A mean of finite numbers may round up to infinity.
      mean = greater_magnitude(mean, is_finite(row.largest) ? magnitude(lesser(row.mean, row.largest)) : row.largest);
      crossing = greater(crossing, lane_root(row.largest) * lane_root(col.largest));
      speed_ = greater(speed_, lane_root(row.typical()) * lane_root(col.typical()));
    });
    mean = largest_of(crew, mean);
    crossing = largest_of(crew, crossing);
    speed_ = largest_of(crew, speed_);
    probed_ = total(crew, probed);
    status_ = is_finite(mean) ? Status::unchecked : Status::non_finite_input;
    if (!is_sound()) return;
    const float norm = log_norm(mean, lines.n);
    plan.take_input(norm, norm + 2 * log_norm(lesser(crossing, largest_finite<R>), lines.n));
    series_weight_ = 1;
  }

  /// After a whole trace of the prescaled square, and then of the cube if the plan needs it.
  template <class Crew>
  VERLA_INLINE void take_power(const Crew& crew, const Own& lines) {
    const R mean = largest_of_rows(crew, lines.n, [&](Index i) { return lines.row(i).sizes.mean; });
    if (!is_finite(mean)) return fail();
    if (plan.order == 0) {
      plan.take_square(log_norm(mean, lines.n));
    } else {
      plan.take_cube(log_norm(mean, lines.n));
    }
    may_overflow_ = plan.may_overflow();
  }

  /// After a whole trace of B, whose products replace the probes until the series has ended.
  template <class Crew>
  VERLA_INLINE void take_series(const Crew& crew, const Own& lines, std::uint64_t seed) {
    const auto even = static_cast<R>(2 * ++series_traces_);
    const R odd_weight = series_weight_ / (even - 1);
    series_weight_ = odd_weight / even;
    T terms[Pairs]{};
    for_own_rows(crew, 0, lines.n, [&](Index i) {
      const auto row = lines.row(i);
      const auto col = lines.col(i);
      for (int p = 0; p < Pairs; ++p) {
        const Index at = p * lines.n + i;
        terms[p] += (lines.left[at] * odd_weight + col.dots[p] * series_weight_) * row.dots[p];
        lines.left[at] = col.dots[p];
        lines.right[at] = row.dots[p];
      }
      if (series_traces_left() == 0) lines.draw_probes(seed, i);
    });
    for (int p = 0; p < Pairs; ++p) expected_[p] += total(crew, terms[p]);
  }

  /// After a trace of E without its diagonal, which this may change: of the polynomial, and then of each square.
  template <class Crew, class Diagonal>
  VERLA_INLINE void take_step(const Crew& crew, const Own& lines, Diagonal diagonal, bool check) {
    const Step step = measure(crew, lines, diagonal);
    if (!is_finite(step.size)) {
      status_ = cause_of_overflow(lines.n);
      return;
    }
    const auto n = static_cast<R>(lines.n);
    const R size = step.size + n * n * smallest_normal<R>;  // with the spacing of subnormal numbers
    const R cancellation = (steps_ == 0 ? step.crossing / polynomial_growth : crossing_) / (size + step.ones);
    cancellation_ = greater(cancellation_, cancellation / usual_cancellation);
    drift_ = greater(drift_, step.drift);
    if (!(doubt() <= one_digit)) {
      status_ = Status::singular;
      return;
    }
    if (check) compare(step, size + (steps_ == 0 ? polynomial_terms(size, cancellation, n) : terms_));
    for (int p = 0; p < Pairs; ++p) expected_[p] = step.square[p];
    crossing_ = step.crossing;
    terms_ = step.terms;
    may_overflow_ = !(terms_ * (16 * n * n) < largest_finite<R>);
    is_finished_ = steps_++ == plan.squarings || step.size + step.ones == 0;
    // Not sooner, since the series itself loses its digits for some matrices that are to be found singular.
    if (is_finished_ && !has_agreed(lines.n)) fail();
  }

  [[nodiscard]] VERLA_INLINE Report report(bool check) const {
    const Status status = is_active() ? Status::check_failed : is_sound() && check ? Status::ok : status_;
    return {status, check && steps_ > 0 ? static_cast<float>(residual_) : NAN, NAN, -1,
            steps_ > 0 || status == Status::singular ? static_cast<float>(epsilon<R> / doubt()) : NAN};
  }

 private:
  static constexpr R to_modulus = is_complex<T> ? 2 : 1;  ///< Times a `traced_size`, it is at least the modulus.
  static constexpr R one_digit = 0.1;
  /// `typical` makes this much of a product in which nothing cancels,
  static constexpr R usual_cancellation = 2;
  /// and the polynomial's square is this much larger than it is, at most e^reach.
  static constexpr R polynomial_growth = 4;

  /// Sizes are of a typical entry.
  struct Step {
    T value[Pairs];   ///< uᵀ·E·v, before any one has moved
    T square[Pairs];  ///< and what that is to be for the next E.
    R size;           ///< Of E.
    R ones;           ///< Of D.
    R crossing;       ///< Of E², if its terms had random signs,
    R terms;          ///< and likewise of the next E.
    R drift;          ///< The relative error that a normal matrix would have by now.
  };

  /// An index counts for the drift by its weight in D + E, so that one which has decayed does not.
  template <class Crew, class Diagonal>
  [[nodiscard]] VERLA_INLINE Step measure(const Crew& crew, const Own& lines, Diagonal diagonal) const {
    const auto n = static_cast<R>(lines.n);
    const R share = lines.share();
    const R root = lane_root(n);
    const R unit = 1 / (root * to_modulus);  // the typical entry of a line of I
    const R most_drift = times_power_of_two(epsilon<R>, steps_ + 1);
    Step step{};
    LineSizes<R> size{};
    LineSizes<R> crossing{};
    LineSizes<R> terms{};
    R weight = 0;
    for_own_rows(crew, 0, lines.n, [&](Index i) {
      auto row = lines.row(i);
      auto col = lines.col(i);
      const T before = diagonal(i);
      const R moved = magnitude(before) > R{0.5} ? lines.ones[i] : 0;
      const T own = diagonal(i) = before + make_scalar<T>(moved);
      const R one = lines.ones[i] -= moved;
      for (int p = 0; p < Pairs; ++p) {
        const T u = lines.left[p * lines.n + i];
        const T v = lines.right[p * lines.n + i];
        const T y = add_product(row.dots[p], own, v);
        const T z = add_product(col.dots[p], own, u);
        step.value[p] += u * add_product(row.dots[p], before, v);
        step.square[p] += z * y + (u * y + z * v) * one;
      }
      row.sizes.add(traced_size(own), share);
      col.sizes.add(traced_size(own), share);
      const R r = row.sizes.typical();
      const R c = col.sizes.typical();
      const R beside = one / root + n * n * smallest_normal<R>;
      size.add(r + moved * unit, share);
      crossing.add(r * c * to_modulus, share);
      terms.add(r * c * to_modulus + beside * r + beside * c, share);
      step.ones += one * share;
      const R own_weight = lane_root(r + one * unit) * lane_root(c + one * unit);
      const R drift = lesser(times_power_of_two(lines.rates[i], steps_ - plan.squarings), most_drift);
      weight = greater(weight, own_weight);
      step.drift = greater(step.drift, lane_root(drift) * own_weight);
    });
    for (int p = 0; p < Pairs; ++p) {
      step.value[p] = total(crew, step.value[p]);
      step.square[p] = total(crew, step.square[p]);
    }
    step.size = total(crew, size).typical();
    step.ones = lane_root(total(crew, step.ones)) * unit;
    step.crossing = total(crew, crossing).typical() * root;
    step.terms = total(crew, terms).typical() * root;
    const R weighted = largest_of(crew, step.drift) / greater(largest_of(crew, weight), smallest_normal<R>);
    step.drift = weighted * weighted;
    return step;
  }

  /// What may have cancelled in the polynomial. The result alone must not say so, since a wrong one is often large.
  [[nodiscard]] VERLA_INLINE R polynomial_terms(R size, R cancellation, R n) const {
    const R speed = Shrink<R>(plan.squarings)(speed_) * lane_root(n) * to_modulus / usual_cancellation;
    return lesser(size * cubed(cancellation), cubed(speed) * speed / lane_root(n));
  }

  /// `scale` is the size of a typical term.
  VERLA_INLINE void compare(const Step& step, R scale) {
    for (int p = 0; p < Pairs; ++p) {
      const R error = magnitude(step.value[p] - expected_[p]) / scale / probed_;
      residual_ = greater_magnitude(residual_, magnitude(error));
    }
  }

  [[nodiscard]] VERLA_INLINE bool has_agreed(Index n) const { return residual_ <= error_limit<R>(n); }

  [[nodiscard]] VERLA_INLINE Status cause_of_overflow(Index n) const {
    if (!may_overflow_) return Status::check_failed;
    if (has_agreed(n)) return Status::out_of_range;
    return cancellation_ > usual_cancellation ? Status::singular : Status::check_failed;
  }

  /// The estimate of the relative error. Where a square is κ times smaller than its terms, its own error is κ times
  /// larger, and the later squares multiply that by κ from each side.
  [[nodiscard]] VERLA_INLINE R doubt() const {
    return greater(drift_, epsilon<R>) * cubed(greater(R{1}, cancellation_));
  }

  VERLA_INLINE static R cubed(R x) { return x * x * x; }

  /// log₂ of the ∞-norm, or a little more, from the largest mean `traced_size` of a row.
  VERLA_INLINE static float log_norm(R mean, Index n) {
    return log2_above(mean) + log2_above(to_modulus * static_cast<R>(n));
  }

  template <class Crew, class Value>
  VERLA_INLINE static Value total(const Crew& crew, Value own) {
    return crew.reduce(own, [](Value x, Value y) { return x + y; });
  }

  template <class Crew>
  VERLA_INLINE static R largest_of(const Crew& crew, R own) {
    return crew.reduce(own, [](R x, R y) { return greater_magnitude(x, y); });
  }

  Status status_;  ///< `unchecked` while all is well.
  int series_traces_;
  int steps_;
  bool is_finished_;
  bool may_overflow_;                     ///< In the next step. Otherwise what is not finite is a fault.
  alignas(sizeof(T)) T expected_[Pairs];  // as CUDA aligns it, so that the host measures the same size
  R series_weight_;
  R speed_;   ///< The largest geometric mean of the typical entries of a row of A and its column.
  R probed_;  ///< About what an error of 1 in each entry, with random signs, adds to uᵀ·E·v.
  R crossing_;
  R terms_;
  R residual_;
  R drift_;
  R cancellation_;
};

}  // namespace verla::detail
