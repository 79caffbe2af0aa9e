// The checks of QR, by products with a few probe vectors. docs/check.md has the mathematics.
#pragma once

#include <cstdint>

#include "blas/inner_products.hpp"
#include "check/probes.hpp"

namespace verla::detail {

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

  ExplicitQrCheck(Scratch& scratch, const Tuning& tuning, Index rows, Index cols, Index q_cols, Index count,
                  bool pivoted = false);

  /// With `pivots`, the factors are those of A·P.
  FactorEvidence<T> measure(Stream& stream, MatrixView<const T> a, MatrixView<const T> q, MatrixView<const T> r,
                            const Survey<R>* surveys, std::uint64_t seed, VectorView<const Index> pivots = {}) const;

 private:
  MatrixView<T> pivoted_probes_;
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
