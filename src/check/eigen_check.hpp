// The check of an eigendecomposition, by products with a few random vectors X. docs/check.md has the mathematics.
#pragma once

#include "backend/check_jobs.hpp"
#include "eigen/tridiagonalize.hpp"

namespace verla::detail {

template <class T>
class EigenCheck {
 public:
  using R = Real<T>;

  /// `probes` is X, drawn already: one matrix that the batch shares.
  EigenCheck(Scratch& scratch, MatrixView<const T> probes, Index count);

  /// Takes A·X and ‖A‖ from the caller's own memory, before it may be overwritten.
  void probe_input(Stream& stream, const HermitianInput<T>& input, const Survey<R>* surveys) const;

  /// Takes V·Λ·Vᴴ·X and Vᴴ·V·X. With `surveys`, the values are in the caller's scale.
  void probe_vectors(Stream& stream, VectorView<const R> values, MatrixView<const T> vectors,
                     const Survey<R>* surveys = nullptr) const;

  /// Without eigenvectors: takes Q·T·Qᴴ·X and Q·Qᴴ·X. `work` is for 2·probe_count columns.
  void probe_reduction(Stream& stream, const Reduction<T>& reduction, const ReflectorWork<T>& work) const;

  [[nodiscard]] Evidence<T> evidence() const { return {probes_, returned(), expected_, rebuilt(), row_squares_}; }

 private:
  [[nodiscard]] MatrixView<T> rebuilt() const { return results_.columns(0, probe_count); }
  [[nodiscard]] MatrixView<T> returned() const { return results_.columns(probe_count, probe_count); }

  MatrixView<const T> probes_;
  MatrixView<T> expected_;
  MatrixView<T> results_;
  MatrixView<T> between_;
  VectorView<R> row_squares_;
};

/// Factors from anywhere, with the matrices that they are said to be of.
template <class T>
struct ClaimedEigensystem {
  HermitianInput<T> input;
  VectorView<const Real<T>> values;
  MatrixView<const T> vectors;
};

/// The whole check of given factors of order n > 0.
template <class T>
class GivenFactorCheck {
 public:
  GivenFactorCheck(Scratch& scratch, Index n, Index count)
      : probes_(scratch.matrices<T>(n, probe_count, 1)),
        surveys_(scratch.array<Survey<Real<T>>>(count)),
        check_(scratch, probes_, count) {}

  void run(Stream& stream, const ClaimedEigensystem<T>& claim, std::uint64_t seed, Report* reports) const;

 private:
  MatrixView<T> probes_;
  Survey<Real<T>>* surveys_;
  EigenCheck<T> check_;
};

}  // namespace verla::detail
