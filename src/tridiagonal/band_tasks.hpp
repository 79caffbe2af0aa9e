// The steps of the reduction to a band that only move entries.
#pragma once

#include "runtime/task.hpp"
#include "tridiagonal/band_jobs.hpp"

namespace verla::detail {

/// Completes left = [V W] and right = [W V], of which only the W of `left` is there.
template <class T>
struct PairFactors {
  MatrixView<const T> v;
  MatrixView<T> left;
  MatrixView<T> right;

  static constexpr Index rows_in_task = 128;

  [[nodiscard]] TaskGrid grid() const { return {divide_up(v.rows, rows_in_task) * band_width, v.count, rows_in_task}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const {
    struct Both {
      T v;
      T w;
    };
    const Index j = item % band_width;
    const Index top = item / band_width * rows_in_task;
    share_out(
        crew, top, lesser(top + rows_in_task, v.rows),
        [&](Index i) { return Both{v.member(b)(i, j), left.member(b)(i, band_width + j)}; },
        [&](Index i, const Both& entries) {
          left.member(b)(i, j) = right.member(b)(i, band_width + j) = entries.v;
          right.member(b)(i, j) = entries.w;
        });
  }
};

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
