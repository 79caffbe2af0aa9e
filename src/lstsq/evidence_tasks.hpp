// The measurements by which least squares is judged. They read the caller's A and B, and x as the caller gets it.
#pragma once

#include "lstsq/state.hpp"

namespace verla::detail {

/// norms(r, j) is the norm of run r of column j, whatever its scale. With `ranks`, it leaves out that many rows.
template <class T>
struct MeasureRuns {
  MatrixView<const T> x;
  MatrixView<Real<T>> norms;
  const Index* ranks = nullptr;

  [[nodiscard]] TaskGrid grid() const { return Run::grid(x); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const {
    const Run run(x, item);
    const Index first = ranks == nullptr ? run.begin : greater(run.begin, lesser(run.end, ranks[b]));
    const Real<T> norm = column_norm(crew, x.member(b).column(run.col).slice(0, run.end), first);
    if (crew.lane() == 0) norms.member(b)(run.number, run.col) = norm;
  }
};

/// What the check multiplies A by, in the caller's order.
template <class T>
struct Operands {
  MatrixView<T> x;          ///< Each solution times 2^shift.
  VectorView<int> shifts;   ///< Zero, unless a term of b − A·x is near an end of the range.
  MatrixView<T> witnesses;  ///< The weak and the null one, for the scaled A, with a largest entry near 1.
};

/// A task prepares one solution or witness.
template <class T>
struct PrepareOperands {
  using R = Real<T>;

  Fit<T> fit;
  MatrixView<const T> x;
  Operands<T> operands;

  [[nodiscard]] VERLA_INLINE TaskGrid grid() const { return {x.cols + operands.witnesses.cols, fit.ab.count, x.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index l) const {
    if (l >= x.cols) return prepare_witness(crew, b, l);
    const VectorView<const T> given = x.member(b).column(l);
    const int largest_term = largest_exponent(crew, x.rows, [&](Index j) {
      return ranged(given[j]).exponent + ranged(fit.column_largest.member(b)[j]).exponent;
    });
    const int largest = greater(largest_term, fit.side_exponent(b, l));
    // Aᴴ·(b − A·x) adds up this many terms.
    const int top = exponent_bias<R> - 8 - scale_exponent(static_cast<R>(fit.ab.rows) * static_cast<R>(x.rows + 1));
    constexpr int lift = 2 * fraction_bits<R>;
    const int shift = largest > top ? top - largest : largest < lift - exponent_bias<R> ? lift : 0;
    for (Index j = crew.lane(); j < x.rows; j += Crew::width)
      operands.x.member(b)(j, l) = times_power_of_two(given[j], shift);
    if (crew.lane() == 0) operands.shifts.member(b)[l] = shift;
  }

 private:
  template <class Crew>
  VERLA_INLINE void prepare_witness(const Crew& crew, Index b, Index l) const {
    const bool exists = l == fit.column_of(Witness::weak) || fit.rank(b) < x.rows;
    const VectorView<Ranged<T>> z = fit.solution.member(b).column(l);
    const int largest = largest_exponent(crew, exists ? z.size : 0, [&](Index j) { return z[j].exponent; });
    for (Index j = crew.lane(); j < z.size; j += Crew::width)
      operands.witnesses.member(b)(fit.original(b, j), l - x.cols) = exists ? z[j].value(-largest) : T{};
  }
};

template <class T>
struct ShiftedSides {
  MatrixView<const T> sides;
  VectorView<const int> shifts;

  VERLA_INLINE T operator()(Index b, Index i, Index l) const {
    return times_power_of_two(sides.member(b)(i, l), shifts.member(b)[l]);
  }
};

template <class T>
using ShiftSides = Tabulate<T, ShiftedSides<T>>;

/// What a run of rows makes of the witnesses.
template <class R>
struct Testimony {
  R weak_squares;  ///< Of the scaled A times the witness.
  R null_squares;
  // On the weighted route, the largest of any row:
  R weak_share;  ///< |aᵢ·z| over Σ|aᵢⱼ·zⱼ|
  R null_share;  ///< |aᵢ·z| over max|aᵢⱼ|·Σ|zⱼ|, for the plain null vector.
};

/// A task takes a run of rows, and a lane a row.
template <class T>
struct HearWitnesses {
  using R = Real<T>;

  Fit<T> fit;
  MatrixView<const T> images;  ///< The scaled A times the witnesses.
  VectorView<Testimony<R>> testimony;

  [[nodiscard]] VERLA_INLINE TaskGrid grid() const {
    return {testimony.size, testimony.count, lesser(fit.ab.rows, Run::length)};
  }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const {
    const Run run(fit.ab.columns(0, 1), item);
    const bool lacks_rank = fit.rank(b) < fit.cols();
    const Index weighted_end = fit.routes[b] == Route::weighted ? run.end : run.begin;
    const Testimony<R> heard{
        crew_sum(crew, run.begin, run.end, [&](Index i) { return squared_modulus(images.member(b)(i, 0)); }),
        crew_sum(crew, run.begin, lacks_rank ? run.end : run.begin,
                 [&](Index i) { return squared_modulus(images.member(b)(i, 1)); }),
        crew_largest(crew, run.begin, weighted_end, [&](Index i) { return row_share(b, i, Witness::weak); }),
        crew_largest(crew, run.begin, lacks_rank ? weighted_end : run.begin,
                     [&](Index i) { return row_share(b, i, Witness::plain_null); })};
    if (crew.lane() == 0) testimony.member(b)[item] = heard;
  }

 private:
  [[nodiscard]] VERLA_INLINE R row_share(Index b, Index i, Witness witness) const {
    const MatrixView<const T> a = fit.given_a.member(b);
    RangedSum<T> terms;
    RangedSum<T> entries;
    for (Index j = 0; j < a.cols; ++j) {
      const Ranged<T> z = fit.unscaled(b, j, fit.column_of(witness));
      terms.add(ranged(a(i, fit.original(b, j))), z);
      entries.add(ranged(make_scalar<T>(1)), z);
    }
    return ratio(terms.total().size(),
                 witness == Witness::weak ? terms.total_bulk() : ranged(row_largest(a, i)) * entries.total_bulk());
  }
};

/// On the weighted route, a heavy row's rounding errors would hide all the light rows. This takes from each entry of
/// the residual what rounding may account for in its own row, `share`·(|bᵢ| + max|aᵢⱼ|·Σ|xⱼ|), and measures the rest.
template <class T>
struct MeasureExcess {
  using R = Real<T>;

  Fit<T> fit;
  Operands<T> operands;
  R share;
  MatrixView<T> residuals;
  MatrixView<R> norms;

  [[nodiscard]] TaskGrid grid() const { return Run::grid(residuals); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const {
    if (fit.routes[b] != Route::weighted) return;
    const Run run(residuals, item);
    const VectorView<T> x = operands.x.member(b).column(run.col);
    const VectorView<T> r = residuals.member(b).column(run.col).slice(0, run.end);
    const R x_share = crew_sum(crew, 0, x.size, [&](Index j) { return share * magnitude(x[j]); });
    for (Index i = run.begin + crew.lane(); i < run.end; i += Crew::width) {
      const R side =
          times_power_of_two(magnitude(fit.given_b.member(b)(i, run.col)), operands.shifts.member(b)[run.col]);
      const R size = row_largest(fit.given_a.member(b), i);
      r[i] = make_scalar<T>(greater(magnitude(r[i]) - share * side - size * x_share, R{0}));
    }
    const R norm = column_norm(crew, r, run.begin);
    if (crew.lane() == 0) norms.member(b)(run.number, run.col) = norm;
  }
};

}  // namespace verla::detail
