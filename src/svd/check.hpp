// The check of an SVD, by products with a few random vectors. docs/svd.md has the mathematics.
//
// One block of probes Z serves both sides, the left in its first rows and the right in the others. ‖A‖ is taken as ‖s‖:
// with both sides orthonormal, a residual that is small beside that means that the two agree.
#pragma once

#include "check/probes.hpp"
#include "svd/stages.hpp"

namespace verla::detail {

template <class T>
class SvdCheck {
 public:
  using R = Real<T>;

  /// With no left vectors, it is for `measure_reduction`.
  SvdCheck(Scratch& scratch, const Tuning& tuning, const SvdSizes& sizes);

  /// Takes A·X against U·Σ·Vᴴ·X, and both orthogonalities.
  FactorEvidence<T> measure_factors(Stream& stream, MatrixView<const T> a, const SingularFactors<const T>& factors,
                                    const Survey<R>* surveys, std::uint64_t seed) const;

  /// Without vectors: the same through the reflectors and B, whose Sturm counts must place each value.
  FactorEvidence<T> measure_reduction(Stream& stream, MatrixView<const T> a, const SvdStages<T>& stages,
                                      std::uint64_t seed) const;

 private:
  void take_back(Stream& stream, MatrixView<const T> side, Index first) const;
  FactorEvidence<T> finish(Stream& stream, MatrixView<const T> returned, VectorView<const R> values,
                           const Survey<R>* surveys, MatrixView<const T> rebuilt) const;

  ProbedProduct<T> product_;
  Probes<T> z_;
  MatrixView<T> blocks_;  // what comes back of Z; and beside it, without vectors, the second product
  MatrixView<T> image_;
  MatrixView<R> norm_squares_;
  MatrixView<R> golub_kahan_;
  InnerProducts<T> inner_;
};

}  // namespace verla::detail
