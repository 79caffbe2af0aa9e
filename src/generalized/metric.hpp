// The first stage of a large problem: B̃ = L·Lᴴ, or on the careful route a basis W with Wᴴ·B̃·W = I.
//
// W is B̃'s eigenvectors over the roots of their eigenvalues. It makes the standard problem graded, and of such a matrix
// the eigensolver keeps the small eigenvalues. See Golub and Van Loan, Matrix Computations, section 8.7.
#pragma once

#include <optional>

#include "cholesky/stages.hpp"
#include "eigh/piece.hpp"
#include "generalized/pencil_tasks.hpp"

namespace verla::detail {

/// What a request asks for, whichever of the three routines it is of.
template <class T>
struct PencilCall {
  PencilKind kind;
  HermitianInput<T> a;
  HermitianInput<T> b;
  MatrixView<const T> factor{};
  bool has_factor = false;
  bool truncates = false;
  bool whitens;  ///< It takes the careful route.
  Real<T> rtol = 0;
  Index first;
  VectorView<Real<T>> values;
  MatrixView<T> vectors;
  VectorView<Index> ranks{};

  explicit PencilCall(const Request& request);

  [[nodiscard]] Index order() const { return a.view.rows; }
  [[nodiscard]] Index count() const { return a.view.count; }
  [[nodiscard]] bool shares_b() const { return count() > 1 && b.view.batch_stride == 0 && factor.batch_stride == 0; }
};

/// What later stages take from this one. The batch stride is zero if all members have one B.
template <class T>
struct MetricView {
  MatrixView<const T> basis;  ///< L or W. Above its diagonal L has zeros only where it is to multiply.
  VectorView<const Real<T>> scales;
  VectorView<const Real<T>> values;
  VectorView<const Admission> admissions;

  [[nodiscard]] MetricView shared_by(Index count) const {
    const auto share = [&](auto view) {
      view.count = count;
      view.batch_stride = 0;
      return view;
    };
    return {share(basis), share(scales), share(values), share(admissions)};
  }
};

template <class T>
class Metric {
 public:
  using R = Real<T>;

  /// `batch` is as for EigenPiece. What is carved after this is free once it has run.
  Metric(Scratch& scratch, const Tuning& tuning, const PencilCall<T>& call, Index batch);

  void run(const Piece& piece) const;

  [[nodiscard]] MetricView<T> view() const { return {scaled_.matrix, scaled_.scales, values_, admissions_}; }

 private:
  void adopt_factor(Stream& stream, AdmitMetric<T> admit) const;
  void whiten(const Piece& piece, AdmitMetric<T> admit) const;

  const Tuning& tuning_;
  PencilCall<T> call_;
  EquilibratedInput<T> scaled_;
  CholeskyWork work_;
  Survey<R>* factor_surveys_;
  VectorView<R> values_;
  Report* reports_;
  VectorView<Admission> admissions_;
  EigenPiece<T> eigen_;
};

}  // namespace verla::detail
