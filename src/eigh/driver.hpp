// The checked Hermitian eigensolver: A = V·diag(w)·Vᴴ with w ascending, for each matrix of a batch.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "hermitian/input.hpp"
#include "routine/pieces.hpp"

namespace verla::detail {

/// Eigenvalues from number `first` on, and eigenvectors.
template <class T>
struct HermitianProblem {
  HermitianInput<T> input;
  VectorView<Real<T>> values;
  MatrixView<T>
      vectors;  ///< Apart from the input, or null if only the values are wanted, or if whole the input itself.
  bool check;
  std::uint64_t seed;
  Index first = 0;
  /// For a single matrix and whole outputs: only these columns of `vectors` need be written. It makes the solver wait.
  std::optional<ValueInterval> interval{};
};

/// Where the eigenvalues of an interval are among all. If there are none, last = first − 1.
template <class R>
IndexRange range_of(ValueInterval interval, const std::vector<R>& values) {
  const auto up_to = [&](double end) { return std::ranges::count_if(values, [&](R value) { return value <= end; }); };
  return {up_to(interval.low), up_to(interval.high) - 1};
}

/// What decides the scratch.
struct EigenSizes {
  Index n;
  Index count;
  Index vectors;
  bool subset = false;
};

template <class T>
class HermitianSolver {
 public:
  /// Carves the scratch, for n > 0 and count > 0.
  HermitianSolver(Scratch& scratch, const Tuning& tuning, EigenSizes sizes);

  void solve(Stream& stream, const HermitianProblem<T>& problem, Report* reports) const;

 private:
  void solve_for_all_values(Stream& stream, const HermitianProblem<T>& problem, Report* reports) const;

  Tuning tuning_;
  EigenSizes sizes_;
  bool fused_;
  VectorView<Real<T>> all_values_;  // for a subset, since they cost little
  MatrixView<T> all_vectors_;       // and if it is fused
  MatrixView<T> probes_;
  std::optional<Pieces> pieces_;
};

}  // namespace verla::detail
