// The probe vectors X, and the comparison of two products with them. docs/check.md has the mathematics.
// For Gaussian X the mean square of E·X is that of E, so a few products measure an error E (Freivalds, 1977).
#pragma once

#include <cstdint>

#include "check/column_tasks.hpp"
#include "check/conclusion_tasks.hpp"
#include "check/jobs.hpp"
#include "runtime/scratch.hpp"
#include "runtime/stream.hpp"

namespace verla::detail {

/// Runs a job unless its output is empty.
template <class T>
void probe(Stream& stream, const ProbeMatrix<T>& job) {
  if (!job.y.empty()) stream.run(job);
}

/// Leaves a NaN where a job of the check is to write, so that what the scratch held cannot pass for its result.
template <class T>
void mark_unwritten(Stream& stream, MatrixView<T> y) {
  stream.run(FillDiagonal<T>{y.block(0, 0, lesser<Index>(y.rows, 1), lesser<Index>(y.cols, 1)), {NAN}});
}

/// Room for what SumSquares writes for a matrix of this shape.
template <class R>
MatrixView<R> carve_squares(Scratch& scratch, Index rows, Index cols, Index count) {
  return scratch.matrices<R>(Run::in_column(rows), cols, count);
}

/// X, which the batch shares: Gaussian, or if it has few rows a multiple of the identity, which is exact and smaller.
template <class T>
class Probes {
 public:
  Probes(Scratch& scratch, Index rows, Index count)
      : x_(scratch.matrices<T>(rows, lesser<Index>(rows, probe_count), 1)), count_(count) {}

  void draw(Stream& stream, std::uint64_t seed) const {
    if (x_.rows <= probe_count) return stream.run(FillDiagonal<T>{x_, {std::sqrt(static_cast<Real<T>>(x_.cols))}});
    mark_unwritten(stream, x_);
    stream.run(DrawProbes<T>{x_, seed});
  }

  [[nodiscard]] Index number() const { return x_.cols; }
  [[nodiscard]] MatrixView<const T> view() const { return {x_.data, x_.rows, x_.cols, 1, x_.col_stride, count_, 0}; }

 private:
  MatrixView<T> x_;
  Index count_;
};

/// Two ways to a product with X that should agree: the first is written to `difference`, and the second taken from it.
template <class T>
struct ProbedProduct {
  using R = Real<T>;

  Probes<T> x;
  MatrixView<T> difference;
  MatrixView<R> residual_squares;

  /// For a matrix of rows × cols.
  ProbedProduct(Scratch& scratch, Index rows, Index cols, Index count)
      : x(scratch, cols, count),
        difference(scratch.matrices<T>(rows, x.number(), count)),
        residual_squares(carve_squares<R>(scratch, rows, x.number(), count)) {}

  /// Draws X, and sets `difference` to the scaled a·X.
  void start(Stream& stream, Operand<T> a, const Survey<R>* surveys, std::uint64_t seed) const {
    x.draw(stream, seed);
    mark_unwritten(stream, difference);
    probe<T>(stream, {a, x.view(), difference, surveys});
  }

  /// Measures what is left, less `second` if that has not been taken from it yet.
  FactorEvidence<T> finish(Stream& stream, Index basis_cols, MatrixView<const R> norm_squares, Index rounded_entries,
                           MatrixView<const T> second = {}) const {
    mark_unwritten(stream, residual_squares);
    stream.run(SumSquares<T>{difference, residual_squares, Part::all, nullptr, second});
    return {difference.rows, basis_cols, norm_squares, rounded_entries, x.view(), residual_squares};
  }
};

}  // namespace verla::detail
