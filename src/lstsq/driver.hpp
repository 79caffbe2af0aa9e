// The checked solver of least squares.
#pragma once

#include <optional>

#include "routine/piecewise.hpp"

namespace verla::detail {

/// gelsy
template <class T>
struct LeastSquaresProblem {
  MatrixView<const T> a;
  MatrixView<const T> b;
  MatrixView<T> x;
  VectorView<Index> ranks;
  VectorView<Real<T>> residual_norms;
  std::optional<Real<T>> rcond;
};

template <class T>
void solve(Scratch& scratch, const Context& context, const LeastSquaresProblem<T>& problem);

}  // namespace verla::detail
