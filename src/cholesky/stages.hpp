// The unchecked stages of Cholesky's method, for any routine to compose.
//
// By halves: L₁₁·L₁₁ᴴ = A₁₁, L₂₁ = A₂₁·L₁₁⁻ᴴ, and L₂₂·L₂₂ᴴ = A₂₂ − L₂₁·L₂₁ᴴ, so nearly all the work is in matrix
// products. A GPU goes a panel at a time instead, and factors the next while it updates the rest. See Golub and Van
// Loan, Matrix Computations, section 4.2.
#pragma once

#include "cholesky/scales.hpp"
#include "hermitian/survey.hpp"

namespace verla::detail {

/// Takes the caller's matrices to Ã = D·A·D, and their factors back.
template <class T>
struct EquilibratedInput {
  using R = Real<T>;

  RowScale<T> rule;
  Survey<R>* surveys;
  VectorView<R> scales;  ///< D
  MatrixView<T> matrix;  ///< Ã, in the lower triangle.

  EquilibratedInput(Scratch& scratch, const HermitianInput<T>& input, Equilibration kind)
      : rule{input, nullptr, kind},
        surveys(scratch.array<Survey<R>>(input.view.count)),
        scales(scratch.vectors<R>(input.view.rows, input.view.count)),
        matrix(scratch.matrices<T>(input.view.rows, input.view.rows, input.view.count)) {
    rule.surveys = surveys;
  }

  void load(Stream& stream) const {
    survey_input(stream, rule.input, surveys, scales, false);
    scale(stream);
  }

  /// Scaling by the diagonal needs no survey.
  void scale(Stream& stream) const {
    stream.run(Tabulate<R, RowScale<T>>{as_columns(scales), rule});
    stream.run(ScaledLowerTriangle<T>{rule.input, scales}.into(matrix, rule.kind == Equilibration::by_diagonal));
  }

  /// Once `matrix` holds L̃.
  void store_factor(Stream& stream, MatrixView<T> factor, bool upper, VectorView<const Index> ranks = {}) const {
    stream.run(UnscaledFactor<T>{scales, upper, ranks}.between(matrix, factor));
  }
};

/// What factor_cholesky needs beside the matrix, in one allocation so that one call clears it.
struct CholeskyWork {
  CholeskyWork(Scratch& scratch, const Tuning& tuning, Index n, Index count);

  Index* breakdowns;
  VectorView<std::uint32_t> progress;
  std::uint32_t* tickets;
  std::byte* end;
};

/// Other jobs, in this order, for where the first and the last panel leave a GPU idle.
struct Meanwhile {
  std::function<void()> early = [] {};
  std::function<void()> late = [] {};
};

/// Replaces the lower triangle of each member with its factor, and may change the upper. A member's breakdown becomes
/// zero, or one more than its first pivot that is not positive, and then its later columns hold anything.
template <class T>
void factor_cholesky(Stream& stream, const Tuning& tuning, MatrixView<T> a, const CholeskyWork& work,
                     const Meanwhile& meanwhile = {});

/// Replaces b with the x of L·Lᴴ·x = b. Only the lower triangle of `l` is read.
template <class T>
void solve_cholesky(Stream& stream, MatrixView<const T> l, MatrixView<T> b);

}  // namespace verla::detail
