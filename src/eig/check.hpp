// The check of a large matrix: A·X against Q·(T·(Qᴴ·X)), Q·Qᴴ·X against X, and each eigenvector's residual seen
// through the same probes. docs/eig.md says what that proves.
#pragma once

#include "check/column_scales.hpp"
#include "check/probes.hpp"
#include "eig/state.hpp"
#include "routine/pieces.hpp"

namespace verla::detail {

template <class T>
class EigCheck {
 public:
  EigCheck(Scratch& scratch, const EigCall<T>& call, const EigState<T>& state);

  /// Before any attempt.
  void survey(const Piece& piece) const;

  /// Of the caller's outputs; or for eigenvectors, of the solver's T and Q against the balanced matrix.
  void measure_form(const Piece& piece) const;

  /// It runs with the check off too, since it decides whether balancing has spoiled them.
  void measure_vectors(const Piece& piece) const;

  void conclude(const Piece& piece, bool is_second) const;

 private:
  using R = Real<T>;

  FactorEvidence<T> compare(const Piece& piece, MatrixView<const T> a, MatrixView<const T> t, MatrixView<const T> q,
                            const Survey<R>* scale) const;

  EigCall<T> call_;
  EigState<T> state_;
  ColumnScales<T> scales_;
  ProbedProduct<T> product_;
  MatrixView<T> turned_;
  MatrixView<T> image_;
  MatrixView<R> norm_squares_;
  Report* forms_;
};

}  // namespace verla::detail
