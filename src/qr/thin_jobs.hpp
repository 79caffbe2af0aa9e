// The CPU's jobs for a few very long reflectors, whose time goes into passes over memory.
//
// Reflectors take a matrix from `before` to before + V·S, where row k of S holds the steps along reflector k. The check
// is exact: it compares the result with that sum, and S with the steps that lead back from the result.
#pragma once

#include "check/column_scales.hpp"
#include "check/probes.hpp"
#include "householder/reflectors.hpp"

namespace verla::detail {

inline constexpr Index max_thin_cols = 16;

/// Below this, the sums of each pass cost more than its entries.
inline constexpr Index least_thin_rows = 4096;

/// For `cols` columns under at least one reflector.
inline bool is_thin(const Tuning& tuning, Index rows, Index reflectors, Index cols) {
  return !tuning.gpu && tuning.blocks() == Blocks::fastest && rows >= least_thin_rows && reflectors > 0 &&
         greater(reflectors, cols) <= max_thin_cols;
}

/// What the two jobs of a routine share, and what the second measures in the scale of the whole matrix.
template <class T>
struct ThinState {
  using R = Real<T>;

  ColumnScales<T> scales;
  MatrixView<T> steps;  ///< S, for the scaled columns.
  MatrixView<T> unit;   ///< X = 1, which stands for the probes.
  MatrixView<R> norm_squares;
  MatrixView<R> residual_squares;
  MatrixView<R> tail_squares;

  ThinState(Scratch& scratch, Index reflectors, Index cols, Index count)
      : scales(scratch, cols, count),
        steps(scratch.matrices<T>(reflectors, cols, count)),
        unit(scratch.matrices<T>(1, 1, 1)),
        norm_squares(scratch.matrices<R>(1, 1, count)),
        residual_squares(scratch.matrices<R>(1, 1, count)),
        tail_squares(scratch.matrices<R>(1, reflectors, count)) {}

  void start(Stream& stream, MatrixView<const T> a) const {
    scales.survey(stream, a);
    stream.run(FillDiagonal<T>{unit, {1}});
    mark_unwritten(stream, residual_squares);
  }

  /// `own` says that Verla made the reflectors.
  [[nodiscard]] FactorEvidence<T> evidence(Index rows, Index rounded_entries, VectorView<const T> tau, bool own) const {
    return {rows, tau.size, norm_squares, rounded_entries, unit, residual_squares, {}, {}, {tail_squares, tau, own}};
  }
};

/// Factors the scaled `a`, and only reads it. Below their top, the reflectors are B·mixing. Column j of this base B is
/// that of the scaled `a`, plus the earlier columns of B times column j of `losses`.
///
/// It starts from a survey of the top rows, and leaves the scales of all: ones, if the input needs no scaling.
template <class T>
struct FactorThin {
  MatrixView<const T> a;
  MatrixView<T> top;  ///< The first max_thin_cols rows of the packed form.
  VectorView<T> tau;
  MatrixView<T> losses;
  MatrixView<T> mixing;
  ThinState<T> state;
};

/// Replaces `packed`, which is still the input, by its packed form.
template <class T>
struct DeliverThin {
  MatrixView<T> packed;
  FactorThin<T> factored;
  bool check;
};

/// Finds Vᴴ·V and the steps. It raises `inputs` if a reflector is not finite.
template <class T>
struct ProjectThin {
  MatrixView<const T> packed;
  VectorView<const T> tau;
  MatrixView<T> c;
  Apply which;
  bool conjugated;  ///< As in ScaleColumns.
  MatrixView<T> gram;
  Survey<Real<T>>* inputs;
  ThinState<T> state;
};

/// Takes the steps.
template <class T>
struct UpdateThin {
  ProjectThin<T> projected;
  bool check;
};

}  // namespace verla::detail
