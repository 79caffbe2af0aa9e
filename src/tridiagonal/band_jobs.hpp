// Jobs of the two-stage reduction, which goes to a band first and from there to tridiagonal form.
#pragma once

#include <cstdint>
#include <functional>

#include "tridiagonal/jobs.hpp"

namespace verla::detail {

/// The diagonals below the main one.
inline constexpr int band_width = 32;

/// Reflectors of this many sweeps are applied as one block.
inline constexpr int block_sweeps = 8;

inline constexpr int max_product_parts = 8;

/// A −= left·rightᴴ, and then y = A·x for band_width columns. A is Hermitian, and only its lower triangle
/// counts. `left` and `right` may have no columns, and y may lie in `left`. The columns of A and x start on
/// multiples of 16 bytes.
template <class T>
struct UpdateAndMultiply {
  MatrixView<T> a;
  MatrixView<const T> left;
  MatrixView<const T> right;
  MatrixView<const T> x;
  MatrixView<T> y;
  std::function<void()> make_x;  ///< Called once, and may run beside the update: of these it writes only x.
  MatrixView<T> parts;           ///< On a GPU, room for max_product_parts like y, side by side.
};

/// The lower triangle of a band matrix, with room for bulges below it and band_width columns of zeros after it.
template <class T>
struct Band {
  static constexpr Index slack = 16;  ///< What so many diagonals above the main one hold does not matter.
  static constexpr Index height = slack + Index{2} * band_width;

  MatrixView<T> columns;

  /// The square of matrix b that starts at entry (i, j).
  [[nodiscard]] VERLA_INLINE MatrixView<T> square(Index b, Index i, Index j) const {
    return {&columns.member(b)(slack + i - j, j), band_width, band_width, 1, columns.col_stride - 1};
  }
};

/// Sweep s makes column s tridiagonal. The reflector of its step k acts on the band_width rows from first_row(s, k) on,
/// and is stored with τ in place of its leading 1. Q is their product, with earlier sweeps on the left.
template <class T>
struct ChaseReflectors {
  Index n;
  VectorView<T> packed;

  [[nodiscard]] VERLA_INLINE static Index first_row(Index sweep, Index step) { return sweep + 1 + band_width * step; }
  [[nodiscard]] VERLA_INLINE static Index steps(Index n, Index sweep) { return divide_up(n - 1 - sweep, band_width); }

  /// The numbers that all sweeps store for their steps before this one.
  [[nodiscard]] VERLA_INLINE static Index stored_before(Index n, Index step) {
    return band_width * step * (n - 1 - band_width / 2 * (step - 1));
  }

  /// Null if there is no such step.
  [[nodiscard]] VERLA_INLINE T* find(Index b, Index sweep, Index step) const {
    if (sweep < 0 || first_row(sweep, step) >= n) return nullptr;
    return packed.member(b).data + stored_before(n, step) + band_width * sweep;
  }
};

/// Reduces a band to real tridiagonal form, and may destroy it. A step applies the last reflector to the square left of
/// the next diagonal one, clears the first column of the bulge that this makes, and turns that diagonal square. So step
/// k of a sweep may start when the sweep before has done step k + 1.
template <class T>
struct ChaseBulges {
  Band<T> band;
  ChaseReflectors<T> reflectors;
  Tridiagonal<Real<T>> tridiagonal;
  VectorView<std::uint32_t> progress;  ///< n + 1 words that start as zero.
  VectorView<std::uint64_t> mail;      ///< Likewise, on a GPU, chase_mail_words for each step of the first sweep.
};

template <class T>
inline constexpr Index chase_mail_words = Index{6} * band_width * sizeof(T) / 4;

/// c = Q·c, or c = Qᴴ·c, for any strides of c.
template <class T>
struct ApplyChase {
  ChaseReflectors<T> reflectors;
  MatrixView<T> c;
  bool adjoint;
  VectorView<double> work;  ///< Of chase_work_size numbers.
};

/// A GPU applies so many sweeps in one pass over c. Half as many would leave it waiting for memory.
template <class T>
inline constexpr int chase_pass_sweeps = is_complex<T> ? 64 : 128;

/// What it prepares for one step of a pass.
inline constexpr Index chase_step_numbers = Index{2} * chase_pass_sweeps<double> * (band_width + block_sweeps);

/// The steps that one GPU group applies in a row, an even number; none on the CPU. Long runs read less of c twice,
/// and short ones give a small matrix more groups.
inline Index chase_chunk_steps(const Tuning& tuning, Index n) {
  const Index steps = n < 512 ? 2 : n < 1024 ? 4 : n < 8192 ? 8 : n < 12288 ? 16 : 32;
  return lesser(steps, tuning.of<TridiagonalTuning>().chase_steps);
}

/// It serves any smaller order too.
template <class T>
Index chase_work_size(const Tuning& tuning, Index n) {
  const Index chunk = chase_chunk_steps(tuning, n);
  return divide_up(n, chunk * band_width + chase_pass_sweeps<T>) * chunk * chase_step_numbers;
}

}  // namespace verla::detail
