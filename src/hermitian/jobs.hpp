// The jobs that bring the caller's Hermitian matrices into a solver.
#pragma once

#include "hermitian/input.hpp"

namespace verla::detail {

/// Inspects every entry into `surveys`, which start as zero.
template <class T>
struct SurveyHermitian {
  HermitianInput<T> input;
  Survey<Real<T>>* surveys;
};

/// Writes the scaled matrix, or zeros for one that its survey refuses: all of it on a GPU, and on the CPU
/// the lower triangle and what a Hermitian Multiply reads above it.
template <class T>
struct LoadHermitian {
  HermitianInput<T> input;
  const Survey<Real<T>>* surveys;
  MatrixView<T> matrix;
};

}  // namespace verla::detail
