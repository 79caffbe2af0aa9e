// The checks of QR, by products with a few probe vectors. docs/check.md has the mathematics.
#pragma once

#include <cstdint>

#include "backend/check_jobs.hpp"
#include "backend/tasks/conclusion_tasks.hpp"
#include "blas/inner_products.hpp"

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

/// Qᴴ·Q·Z against Z, for a Q that is stored.
template <class T>
class BasisCheck {
 public:
  BasisCheck(Scratch& scratch, const Tuning& tuning, Index rows, Index cols, Index count);

  void measure(Stream& stream, MatrixView<const T> q, std::uint64_t seed, FactorEvidence<T>& evidence) const;

 private:
  Probes<T> z_;
  MatrixView<T> returned_;
  InnerProducts<T> inner_;
  MatrixView<T> image_;
};

/// A·X against Q·(R·X), and Q's orthogonality, for factors that are stored in full.
template <class T>
class ExplicitQrCheck {
 public:
  using R = Real<T>;

  ExplicitQrCheck(Scratch& scratch, const Tuning& tuning, Index rows, Index cols, Index q_cols, Index count);

  FactorEvidence<T> measure(Stream& stream, MatrixView<const T> a, MatrixView<const T> q, MatrixView<const T> r,
                            const Survey<R>* surveys, std::uint64_t seed) const;

 private:
  MatrixView<T> r_probes_;
  MatrixView<R> norm_squares_;
  ProbedProduct<T> product_;
  BasisCheck<T> basis_;
};

/// Qᴴ·(A·X) against R·X, and each reflector's unitarity, for LAPACK's packed form.
template <class T>
class PackedQrCheck {
 public:
  using R = Real<T>;

  PackedQrCheck(Scratch& scratch, Index rows, Index cols, Index count);

  /// Once the caller has applied Qᴴ to product.difference. `x` is X with its rows in the order of R's columns.
  FactorEvidence<T> measure(Stream& stream, MatrixView<const T> r, MatrixView<const T> x,
                            MatrixView<const T> reflectors, VectorView<const T> tau, const Survey<R>* surveys) const;

  ProbedProduct<T> product;

 private:
  MatrixView<R> norm_squares_;
  MatrixView<R> tail_squares_;
};

}  // namespace verla::detail
