// The SVD of one small matrix: its start, its sweeps, and then the values, their order, the exact check and the report.
#pragma once

#include "numerics/scaling.hpp"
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
      Layout::Loops::divide(u.at, u_length);
      Layout::Loops::divide(v.at, v_length);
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
      Slice left = this->column_of(a, b, j, [&](T entry) { return scaling.apply(entry); });
      sums.matrix += left.squares();
      R drift = 0;
      for (int l = 0; l < columns; ++l) {
        const Slice other = this->basis(l);
        const R value = real_part(work.factors[l]) * column_factor<R>(work.exponents[l] - exponent);
        left.add(conjugate(work.turned[l].at[j]) * -value, other);
        if (l > j - crew.team() + Layout::teams - 1) continue;  // no team needs it, since the products are Hermitian
        const T identity = make_scalar<T>(l == j ? 1 : 0);
        const R squares = squared_modulus(this->total(u.dot(other)) - identity) +
                          squared_modulus(this->total(v.dot(this->turned(l))) - identity);
        drift += l < j ? 2 * squares : l == j ? squares : 0;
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

/// Writes the factors and the report of a matrix whose columns are normalised, unless it is not `wanted`.
template <class Crew, class T>
VERLA_INLINE void conclude_jacobi(const JacobiState<Crew>& state, const SolveSmallSvd<T>& job, Index b, bool wanted,
                                  const Survey<Real<T>>& survey) {
  using R = Real<T>;
  const JacobiFinish<Crew> finish(state);
  const bool in_range = finish.sort();
  const Report report =
      job.check ? judge(survey, finish.measure(job.a, b, survey.largest), job.a.rows, 2 * state.columns, in_range)
                : judge_unmeasured(survey, in_range || job.reports == nullptr);
  if (!wanted) return;
  const bool good = report.status == Status::ok || report.status == Status::unchecked;
  const bool passes_on = job.reports == nullptr && !is_finite(survey.largest);
  finish.write(job.factors, b, good ? R{0} : passes_on ? survey.largest : not_a_number<R>());
  if (job.reports != nullptr && state.crew.team() == 0 && state.crew.lane() == 0) job.reports[b] = report;
}

/// Solves `Together` members from `first` on, step by step side by side, which hides the latency of tiny ones from a
/// CPU. In the place of those from `end` on, it solves the last again.
template <int Together, template <class> class Sweeps = JacobiSweeps, class Crew, class T>
VERLA_INLINE void solve_by_jacobi(const Crew& crew, JacobiWork<typename Crew::Layout>* works,
                                  const SolveSmallSvd<T>& job, Index first, Index end) {
  const auto columns = static_cast<int>(greater(job.a.cols, job.factors.left.cols));
  const auto state = [&](int k) { return JacobiState<Crew>{crew, works[k], columns}; };
  Survey<Real<T>> surveys[Together] = {};
  std::uint64_t used_rows[Together] = {};
  for (int k = 0; k < Together; ++k) {
    surveys[k].largest = JacobiStart<Crew>(state(k)).load(job.a, lesser(first + k, end - 1));
    surveys[k].unconverged = 1;
  }
  for (int step = 0; step < columns; ++step) {
    for (int k = 0; k < Together; ++k)
      used_rows[k] |= std::uint64_t{1} << JacobiStart<Crew>(state(k)).eliminate(step, used_rows[k]);
  }
  for (int step = columns - 1; step >= 0; --step) {
    for (int k = 0; k < Together; ++k) JacobiStart<Crew>(state(k)).form_column(step);
  }
  crew.sync();

  for (int sweep = 0, any_open = 1; sweep < max_svd_sweeps && crew.any_neighbour(any_open != 0); ++sweep) {
    bool open[Together];
    unsigned seen[Together] = {};
    for (int k = 0; k < Together; ++k) open[k] = surveys[k].unconverged != 0;
    for (int round = 0; round < Sweeps<Crew>::rounds_of(columns); ++round)
      Sweeps<Crew>::play_round(state, round, open, seen);
    any_open = 0;
    for (int k = 0; k < Together; ++k)
      any_open |= surveys[k].unconverged = Sweeps<Crew>(state(k)).end_sweep(seen[k]) ? 1 : 0;
  }

  for (int k = 0; k < Together; ++k) JacobiFinish<Crew>(state(k)).normalise();
  for (int k = 0; k < Together; ++k)
    conclude_jacobi(state(k), job, lesser(first + k, end - 1), first + k < end, surveys[k]);
}

}  // namespace verla::detail
