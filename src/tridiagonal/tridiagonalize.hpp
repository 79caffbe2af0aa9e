// Householder reduction of Hermitian matrices to real tridiagonal form, in one stage or two: A = Q·T·Qᴴ.
// See Dongarra, Hammarling and Sorensen, Block reduction of matrices to condensed forms (1989).
#pragma once

#include <optional>

#include "tridiagonal/band_reduction.hpp"

namespace verla::detail {

template <class T>
struct Reduction {
  Arrangement<Real<T>> arrangement;  ///< Its P is the first factor of Q.
  bool two_stages;
  MatrixView<T> padded;
  MatrixView<T> matrix;  ///< A going in; the reflectors of the first stage coming out.
  Tridiagonal<Real<T>> tridiagonal;
  VectorView<T> tau;
  ChaseReflectors<T> chase;
  bool unblocked;  ///< Whether Q is applied without workspace.

  /// `vectors` is how many eigenvectors will be wanted.
  Reduction(Scratch& scratch, const Tuning& tuning, Index n, Index count, Index vectors)
      : arrangement{scratch.array<Survey<Real<T>>>(count), scratch.vectors<Place>(n, count)},
        two_stages(tuning.of<TridiagonalTuning>().takes_two_stages(n, vectors)),
        padded(scratch.matrices<T>(two_stages ? divide_up(n, 4) * 4 + band_width : n, n, count)),
        matrix(padded.block(0, 0, n, n)),
        tridiagonal{scratch.vectors<Real<T>>(n, count), scratch.vectors<Real<T>>(n, count)},
        tau(scratch.vectors<T>(n, count)),
        chase{n, scratch.vectors<T>(two_stages ? chase.stored_before(n, chase.steps(n, 0)) : 0, count)},
        unblocked(!two_stages && n <= tuning.of<TridiagonalTuning>().unblocked_order) {}
};

/// Makes a Reduction. Each stage is announced to `stage`.
template <class T>
class Tridiagonalizer {
 public:
  Tridiagonalizer(Scratch& scratch, const Tuning& tuning, const Reduction<T>& reduction);

  void run(Stream& stream, const StageNames& stage) const;

 private:
  void reduce_in_one_stage(Stream& stream) const;

  Reduction<T> reduction_;
  Index resident_;  // the columns of the last panel, if it needs no workspace
  Index cached_bytes_;
  MatrixView<T> panel_;
  MatrixView<T> columns_;
  std::optional<BandReduction<T>> first_stage_;
  VectorView<std::uint32_t> progress_;
  VectorView<std::uint64_t> mail_;
};

/// Multiplies matrices of at most `cols` columns by the Q of a Reduction.
template <class T>
class ReductionBasis {
 public:
  ReductionBasis(Scratch& scratch, const Tuning& tuning, const Reduction<T>& reduction, Index cols);

  /// c = Q·c or c = Qᴴ·c.
  void apply(Stream& stream, Apply which, MatrixView<T> c, const StageNames& stage = {}) const;

 private:
  Reduction<T> reduction_;
  Index unblocked_columns_;
  ReflectorWork<T> work_;
  VectorView<double> chase_work_;
};

}  // namespace verla::detail
