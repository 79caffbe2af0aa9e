// The checked Hermitian eigensolver: A = V·diag(w)·Vᴴ with w ascending, for each matrix of a batch.
#pragma once

#include <cstdint>
#include <optional>

#include "backend/hermitian_input.hpp"
#include "backend/pieces.hpp"

namespace verla::detail {

template <class T>
struct HermitianProblem {
  HermitianInput<T> input;
  VectorView<Real<T>> values;
  MatrixView<T> vectors;  ///< The input itself, apart from it, or null if only the values are wanted.
  bool check;
  std::uint64_t seed;
};

template <class T>
class HermitianSolver {
 public:
  /// Carves the scratch for `count` > 0 matrices of order n > 0.
  HermitianSolver(Scratch& scratch, const Tuning& tuning, Index n, Index count, bool with_vectors);

  void solve(Stream& stream, const HermitianProblem<T>& problem, Report* reports) const;

 private:
  Tuning tuning_;
  MatrixView<T> probes_;
  std::optional<Pieces> pieces_;  // none if the solve is fused
};

}  // namespace verla::detail
