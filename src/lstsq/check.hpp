// The residuals and the check of least squares, from the caller's own A, B and x, through the check's own products.
// lstsq/verdict_tasks.hpp says what is compared.
#pragma once

#include "blas/inner_products.hpp"
#include "check/probes.hpp"
#include "lstsq/verdict_tasks.hpp"

namespace verla::detail {

template <class T>
class LeastSquaresCheck {
 public:
  using R = Real<T>;

  LeastSquaresCheck(Scratch& scratch, const Tuning& tuning, Index rows, Index cols, Index sides, Index count)
      : operands_{scratch.matrices<T>(cols, sides, count), scratch.vectors<int>(sides, count),
                  scratch.matrices<T>(cols, 2, count)},
        column_squares_(carve_squares<R>(scratch, rows, cols, count)),
        column_norms_(scratch.vectors<R>(cols, count)),
        gradient_(scratch.matrices<T>(cols, sides, count)),
        testimony_(scratch.vectors<Testimony<R>>(Run::in_column(rows), count)),
        left_over_(carve_squares<R>(scratch, rows, sides, count)),
        sides_(carve_squares<R>(scratch, rows, sides, count)),
        residuals_(carve_squares<R>(scratch, rows, sides, count)),
        excess_(carve_squares<R>(scratch, rows, sides, count)),
        inner_(scratch, tuning, rows, cols, lesser<Index>(sides, probe_count)) {}

  /// Writes the reports, the ranks and the residual norms. It overwrites fit.ab.
  void conclude(Stream& stream, const Outcome<R>& outcome, const Fit<T>& fit, MatrixView<const T> x,
                VectorView<Index> ranks, VectorView<R> residual_norms) const {
    const auto r = fit.ab.columns(fit.cols(), fit.sides());
    if (outcome.check) stream.run(MeasureRuns<T>{r, left_over_, fit.ranks});
    stream.run(PrepareOperands<T>{fit, x, operands_});
    stream.run(ShiftSides<T>{r, {fit.given_b, operands_.shifts}});
    if (outcome.check) stream.run(MeasureRuns<T>{r, sides_});
    for_each_side_block(r.cols, [&](Index first, Index width) {
      probe<T>(stream, {.a = plain(fit.given_a),
                        .x = operands_.x.columns(first, width),
                        .y = r.columns(first, width),
                        .subtract = true});
    });
    stream.run(MeasureRuns<T>{r, residuals_});
    if (outcome.check) gather_evidence(stream, fit, outcome.surveys, r);
    const FitEvidence<T> seen{operands_,  column_squares_, gradient_,  testimony_,
                              left_over_, sides_,          residuals_, excess_};
    stream.run(ConcludeLeastSquares<T>{outcome, fit, seen, column_norms_, ranks, residual_norms});
  }

 private:
  template <class Visit>
  static void for_each_side_block(Index sides, Visit visit) {
    for (Index first = 0; first < sides; first += probe_count) visit(first, lesser<Index>(probe_count, sides - first));
  }

  void gather_evidence(Stream& stream, const Fit<T>& fit, const Survey<R>* surveys, MatrixView<T> r) const {
    const auto a = fit.ab.columns(0, fit.cols());
    stream.run(ScaleColumns<T>{fit.given_a, a, fit.column_largest, surveys});
    mark_unwritten(stream, column_squares_);
    stream.run(SumSquares<T>{a, column_squares_});
    mark_unwritten(stream, gradient_);
    for_each_side_block(r.cols, [&](Index first, Index width) {
      inner_.template run<ProbeMatrix>(stream, a, r.columns(first, width), gradient_.columns(first, width));
    });
    stream.run(HearWitnesses<T>{fit, operands_.witnesses, testimony_});
    stream.run(MeasureExcess<T>{fit, operands_, row_limit<R>, r, excess_});
  }

  Operands<T> operands_;
  MatrixView<R> column_squares_;
  VectorView<R> column_norms_;
  MatrixView<T> gradient_;
  VectorView<Testimony<R>> testimony_;
  MatrixView<R> left_over_;
  MatrixView<R> sides_;
  MatrixView<R> residuals_;
  MatrixView<R> excess_;
  InnerProducts<T> inner_;
};

}  // namespace verla::detail
