// The step between the two stages of a reduction.
#pragma once

#include "runtime/task.hpp"
#include "tridiagonal/band_jobs.hpp"

namespace verla::detail {

/// Gathers the band from the diagonal squares of `matrix` and the triangles that its panels' QR left side by side in
/// `triangles`. Then clears as much above each panel's reflectors as a block of them can span.
template <class T>
struct ExtractBand {
  MatrixView<T> matrix;
  MatrixView<const T> triangles;
  Band<T> band;

  [[nodiscard]] TaskGrid grid() const { return {band.columns.cols, matrix.count, max_reflector_block}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index j) const {
    const Index n = matrix.rows;
    const Index below = (j / band_width + 1) * band_width;
    for (Index at = crew.lane(); at < Band<T>::height; at += Crew::width) {
      const Index i = j + at - Band<T>::slack;
      T entry{};
      if (j <= i && i <= j + band_width && i < n)
        entry = i < below ? matrix.member(b)(i, j) : triangles.member(b)(i - below, j);
      band.columns.member(b)(at, j) = entry;
    }
    crew.sync();
    if (below >= n) return;
    for (Index i = greater(Index{0}, below - max_reflector_block) + crew.lane(); i < below; i += Crew::width)
      matrix.member(b)(i, j) = T{};
  }
};

}  // namespace verla::detail
