// The residuals and the check of least squares, from the caller's own A, B and x, through the check's own products.
// lstsq/verdict_tasks.hpp says what is compared, and lstsq/careful.hpp what a runner is.
#pragma once

#include "lstsq/verdict_tasks.hpp"

namespace verla::detail {

template <class T>
class LeastSquaresCheck {
 public:
  using R = Real<T>;

  template <class Memory>
  VERLA_INLINE LeastSquaresCheck(Memory& memory, const FitCall<T>& call)
      : operands_{memory.template matrices<T>(call.a.cols, call.b.cols, call.a.count),
                  memory.template vectors<int>(call.b.cols, call.a.count),
                  memory.template matrices<T>(call.a.cols, 2, call.a.count)},
        column_squares_(carve_runs(memory, call.a)),
        column_norms_(memory.template vectors<R>(call.a.cols, call.a.count)),
        gradient_(memory.template matrices<T>(call.a.cols, call.b.cols, call.a.count)),
        images_(memory.template matrices<T>(call.a.rows, 2, call.a.count)),
        testimony_(memory.template vectors<Testimony<R>>(Run::in_column(call.a.rows), call.a.count)),
        left_over_(carve_runs(memory, call.b)),
        sides_(carve_runs(memory, call.b)),
        residuals_(carve_runs(memory, call.b)),
        excess_(carve_runs(memory, call.b)) {}

  /// Writes the reports, the ranks and the residual norms. It overwrites fit.ab.
  template <class Runner>
  VERLA_INLINE void conclude(Runner& runner, const Outcome<R>& outcome, const Fit<T>& fit,
                             const FitCall<T>& call) const {
    const MatrixView<T> a = fit.ab.columns(0, fit.cols());
    const MatrixView<T> r = fit.ab.columns(fit.cols(), fit.sides());
    if (outcome.check) runner.run(MeasureRuns<T>{r, left_over_, fit.ranks});
    runner.run(PrepareOperands<T>{fit, call.x, operands_});
    runner.run(ShiftSides<T>{r, {fit.given_b, operands_.shifts}});
    if (outcome.check) runner.run(MeasureRuns<T>{r, sides_});
    runner.multiply(fit.given_a, operands_.x, r, true);
    runner.run(MeasureRuns<T>{r, residuals_});
    if (outcome.check) {
      runner.scale_and_measure(fit, outcome.surveys, a, column_squares_);
      runner.multiply_adjoint(a, r, gradient_);
      runner.multiply(a, operands_.witnesses, images_, false);
      runner.run(HearWitnesses<T>{fit, images_, testimony_});
      runner.run(MeasureExcess<T>{fit, operands_, row_limit<R>, r, excess_});
    }
    const FitEvidence<T> seen{operands_,  column_squares_, gradient_,  testimony_,
                              left_over_, sides_,          residuals_, excess_};
    runner.run(ConcludeLeastSquares<T>{outcome, fit, seen, column_norms_, call.ranks, call.residual_norms});
  }

 private:
  /// A number for each run of each column.
  template <class Memory>
  VERLA_INLINE static MatrixView<R> carve_runs(Memory& memory, const MatrixView<const T>& a) {
    return memory.template matrices<R>(Run::in_column(a.rows), a.cols, a.count);
  }

  Operands<T> operands_;
  MatrixView<R> column_squares_;
  VectorView<R> column_norms_;
  MatrixView<T> gradient_;
  MatrixView<T> images_;
  VectorView<Testimony<R>> testimony_;
  MatrixView<R> left_over_;
  MatrixView<R> sides_;
  MatrixView<R> residuals_;
  MatrixView<R> excess_;
};

}  // namespace verla::detail
