// A product with singular vectors, and its check: result·X against basis·(middle·X), beside the norm of `middle`.
#pragma once

#include <optional>

#include "blas/inner_products.hpp"
#include "check/column_scales.hpp"
#include "check/probes.hpp"
#include "routine/pieces.hpp"
#include "svd/product_tasks.hpp"

namespace verla::detail {

template <class T>
class CheckedProduct {
 public:
  using R = Real<T>;

  /// The basis has orthonormal columns or rows. If rows, and they are long, it must be an adjoint. With
  /// `by_columns`, each column is measured on its own scale.
  CheckedProduct(Scratch& scratch, const Tuning& tuning, Operand<T> basis, MatrixView<const T> middle,
                 MatrixView<T> result, bool by_columns = false)
      : basis_(basis),
        middle_(middle),
        result_(result),
        reports_(scratch.array<Report>(result.count)),
        levelled_middle_(
            scratch.matrices<T>(middle.rows, by_columns && result.cols > 1 ? result.cols : 0, result.count)),
        levelled_result_(scratch.matrices<T>(result.rows, levelled_middle_.cols, result.count)),
        scales_(scratch, levelled_middle_.cols, result.count),
        product_(scratch, result.rows, result.cols, result.count),
        between_(scratch.matrices<T>(middle.rows, product_.x.number(), result.count)),
        norm_squares_(carve_squares<R>(scratch, middle.rows, middle.cols, result.count)) {
    if (middle.rows > result.rows)
      inner_.emplace(scratch, tuning, middle.rows, result.rows, greater(result.cols, between_.cols));
  }

  /// A `hermitian` result is made exactly so.
  void run(const Piece& piece, bool hermitian = false) const {
    Stream& stream = piece.stream;
    piece.stage("multiply");
    if (inner_) {
      inner_->run(stream, basis_.view.transposed(), middle_, result_);
    } else if (!result_.empty()) {
      stream.run(Multiply<T>{basis_, plain(middle_), result_});
    }
    if (hermitian && result_.cols > 1) mark_unwritten(stream, result_.columns(1, 1));
    if (hermitian) stream.run(MirrorLower<T>{result_});
    piece.stage("check");
    stream.zero_bytes(reports_, checked_product({result_.count, sizeof(Report)}));
    scales_.survey(stream, middle_);
    stream.run(SurveyColumns<T>{result_, scales_.outputs});
    stream.run(
        ConcludeFactors<T>{scales_.outcome(piece.check, reports_), piece.check ? measure(piece) : FactorEvidence<T>{}});
  }

  [[nodiscard]] StepReports<R> reports(bool of_input = false) const {
    return {reports_, of_input ? nullptr : scales_.surveys};
  }

 private:
  [[nodiscard]] FactorEvidence<T> measure(const Piece& piece) const {
    Stream& stream = piece.stream;
    const bool levels = levelled_middle_.cols > 0;
    const MatrixView<const T> middle = levels ? level(stream, middle_, levelled_middle_) : middle_;
    const MatrixView<const T> result = levels ? level(stream, result_, levelled_result_) : result_;
    const Survey<R>* const scale = levels ? nullptr : scales_.surveys;
    product_.start(stream, plain(result), scale, piece.seed);
    probe<T>(stream, {plain(middle), product_.x.view(), between_, scale});
    probe<T>(stream, {.a = basis_, .x = between_, .y = product_.difference, .subtract = true});
    stream.run(SumSquares<T>{middle, norm_squares_, Part::all, scale});
    FactorEvidence<T> evidence = product_.finish(stream, 0, norm_squares_, result_.rows * result_.cols * middle_.rows);
    evidence.rows = greater(result_.rows, middle_.rows);
    return evidence;
  }

  MatrixView<T> level(Stream& stream, MatrixView<const T> from, MatrixView<T> to) const {
    mark_unwritten(stream, to);
    stream.run(Tabulate<T, LevelledColumns<T>>{to, {from, scales_.largest, scales_.surveys}});
    return to;
  }

  Operand<T> basis_;
  MatrixView<const T> middle_;
  MatrixView<T> result_;
  Report* reports_;
  MatrixView<T> levelled_middle_;
  MatrixView<T> levelled_result_;
  ColumnScales<T> scales_;
  ProbedProduct<T> product_;
  MatrixView<T> between_;
  MatrixView<R> norm_squares_;
  std::optional<InnerProducts<T>> inner_;
};

}  // namespace verla::detail
