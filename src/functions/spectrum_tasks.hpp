// The steps between the eigensolver and the product, for large matrices.
#pragma once

#include "functions/spectrum.hpp"
#include "runtime/task.hpp"

namespace verla::detail {

/// Writes f(Λ), a 1 for each eigenvalue that is kept, and the report so far. A task owns a matrix.
template <class T>
struct MapSpectrum {
  using R = Real<T>;

  SpectralFunction<R> function;
  MatrixView<const T> a;
  VectorView<const R> values;
  const Report* eigen_reports;
  VectorView<R> images;
  VectorView<R> kept;
  Report* reports;

  [[nodiscard]] TaskGrid grid() const { return {1, values.count, 16 * values.size}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// The transpose of diag(weights)·Vᴴ.
template <class T>
struct WeightedColumns {
  MatrixView<const T> v;
  VectorView<const Real<T>> weights;

  VERLA_INLINE T operator()(Index b, Index i, Index j) const {
    return conjugate(v.member(b)(i, j)) * weights.member(b)[j];
  }
};

}  // namespace verla::detail
