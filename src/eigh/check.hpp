// The check of an eigendecomposition, by products with a few random vectors X. docs/check.md has the mathematics.
#pragma once

#include "eigh/jobs.hpp"
#include "tridiagonal/tridiagonalize.hpp"

namespace verla::detail {

/// What the check needs of A, which may be overwritten once this is taken.
template <class T>
struct ProbedInput {
  MatrixView<const T> probes;  ///< X, drawn already: one matrix that the batch shares.
  MatrixView<T> product;
  VectorView<Real<T>> row_squares;

  ProbedInput(Scratch& scratch, MatrixView<const T> x, Index count)
      : probes{x.data, x.rows, x.cols, x.row_stride, x.col_stride, count, 0},
        product(scratch.matrices<T>(x.rows, probe_count, count)),
        row_squares(scratch.vectors<Real<T>>(x.rows, count)) {}

  /// Takes A·X and ‖A‖ from the caller's own memory.
  void take(Stream& stream, const HermitianInput<T>& input, const Survey<Real<T>>* surveys) const {
    stream.run(ProbeHermitian<T>{input, surveys, probes, product, row_squares});
  }
};

template <class T>
class EigenCheck {
 public:
  using R = Real<T>;

  EigenCheck(Scratch& scratch, const ProbedInput<T>& input);

  /// Takes V·Λ·Vᴴ·X and Vᴴ·V·X. With `surveys`, the values are in the caller's scale.
  void probe_vectors(Stream& stream, VectorView<const R> values, MatrixView<const T> vectors,
                     const Survey<R>* surveys = nullptr) const;

  /// Without eigenvectors, the first step: takes Qᴴ·X. `q` is for 2·probe_count columns.
  void project(Stream& stream, const ReductionBasis<T>& q) const;

  /// The second: takes Q·T·Qᴴ·X and Q·Qᴴ·X.
  void probe_reduction(Stream& stream, const Tridiagonal<R>& t, const ReductionBasis<T>& q) const;

  [[nodiscard]] Evidence<T> evidence() const {
    return {input_.probes, returned(), input_.product, rebuilt(), input_.row_squares};
  }

 private:
  [[nodiscard]] MatrixView<T> rebuilt() const { return results_.columns(0, probe_count); }
  [[nodiscard]] MatrixView<T> returned() const { return results_.columns(probe_count, probe_count); }

  ProbedInput<T> input_;
  MatrixView<T> results_;
  MatrixView<T> between_;
};

/// The check of some eigenvectors V, which cannot rebuild A.
template <class T>
class SubsetCheck {
 public:
  SubsetCheck(Scratch& scratch, const ProbedInput<T>& input, Index count)
      : input_(input), blocks_(scratch.matrices<T>(input.probes.rows, Index{4} * probe_count, count)) {}

  /// Takes A·V·X, V·Λ·X and Vᴴ·V·X.
  Evidence<T> probe(Stream& stream, const HermitianInput<T>& a, const Survey<Real<T>>* surveys,
                    VectorView<const Real<T>> values, MatrixView<const T> vectors) const;

 private:
  ProbedInput<T> input_;
  MatrixView<T> blocks_;
};

}  // namespace verla::detail
