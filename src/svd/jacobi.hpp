// The SVD of one small matrix: its start, its sweeps, and then the values, their order, the exact check and the report.
#pragma once

#include "numerics/verdict.hpp"
#include "svd/jacobi_sweeps.hpp"

namespace verla::detail {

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
