// A GPU's QR with column pivoting, in blocks and with exact norms.
//
// What remains of a column only shrinks, so its score at the start of a block bounds it throughout. The columns with
// the highest scores are enrolled, and take each reflector at once. Another is enrolled as soon as its bound would make
// it the pivot. The rest take the whole block by matrix products. So the pivots are those of the unblocked steps.
#pragma once

#include "householder/packed_reflectors.hpp"
#include "householder/pivoted_qr.hpp"

namespace verla::detail {

/// The block of steps first..end − 1.
template <class T>
struct PivotBlock {
  using R = Real<T>;
  static constexpr R enrolled = -1;

  Pivoting<T> state;     ///< The norm of a column that is not enrolled is zero here, once the block has begun.
  VectorView<R> bounds;  ///< By the column's first place, so that they need not move; or `enrolled`.
  VectorView<R> best;    ///< The highest score that each step leaves among those enrolled. They start as zero.
  Index first;
  Index end;

  /// After a fault, the first place may be any number.
  [[nodiscard]] VERLA_INLINE R& bound(Index b, Index col) const {
    const Index place = state.columns.member(b)[col];
    return bounds.member(b)[0 <= place && place < bounds.size ? place : col];
  }

  [[nodiscard]] VERLA_INLINE R score(Index b, Index col) const {
    return state.norms.member(b)[col] * state.weights.member(b)[col];
  }

  /// A task for each column from this one on.
  [[nodiscard]] TaskGrid columns_from(Index col) const {
    return {state.a.cols - col, state.a.count, state.a.rows - first};
  }
};

/// Enrols a column unless so many have a higher score. One that was not measured is spoiled, for the check to see.
template <class T>
struct EnrolColumns {
  PivotBlock<T> block;
  Index most;

  [[nodiscard]] TaskGrid grid() const { return block.columns_from(block.first); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// ApplyPivot for the enrolled columns. If `late`, it is for those that must be enrolled after that.
template <class T>
struct AdvanceColumns {
  static constexpr bool long_tasks = true;

  PivotBlock<T> block;
  Index j;
  bool late;

  [[nodiscard]] TaskGrid grid() const { return block.columns_from(j + 1); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// Clears the coefficients of the columns that have had the block's reflectors.
template <class T>
struct UnlessEnrolled {
  PivotBlock<T> block;
  MatrixView<const T> coefficients;

  VERLA_INLINE T operator()(Index b, Index i, Index j) const {
    return block.bound(b, block.end + j) == block.enrolled ? T{} : coefficients.member(b)(i, j);
  }
};

/// The norms of the other columns, once the block has reached them.
template <class T>
struct MeasureStaleColumns {
  static constexpr bool long_tasks = true;

  PivotBlock<T> block;

  [[nodiscard]] TaskGrid grid() const { return block.columns_from(block.end); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// Takes blocks while the rest of a matrix is too large for a GPU's cache, and then single steps.
template <class T>
class LazyPivoting {
 public:
  LazyPivoting(Scratch& scratch, const Tuning& tuning, Index rows, Index cols, Index count)
      : width_(tuning.of<HouseholderTuning>().panel_width),
        blocked_(blocked_steps(tuning, rows, cols)),
        bounds_(scratch.vectors<Real<T>>(cols, blocked_ > 0 ? count : 0)),
        best_(scratch.vectors<Real<T>>(blocked_, count)),
        reflectors_(scratch, tuning, width_, blocked_ > 0 ? rows : 0, cols, blocked_ > 0 ? count : 0) {}

  /// For a state with no pivoting on rows, and no limit to its steps.
  void factor(Stream& stream, const Pivoting<T>& state) const {
    if (blocked_ == 0) return factor_with_pivoting(stream, state);
    stream.run(StartPivoting<T>{state});
    // Were no column enrolled, these bounds would make all follow after the first step.
    stream.zero_bytes(bounds_.data, checked_product({bounds_.size, bounds_.count, sizeof(Real<T>)}));
    stream.zero_bytes(best_.data, checked_product({best_.size, best_.count, sizeof(Real<T>)}));
    for (Index first = 0; first <= blocked_; first += width_) {
      const PivotBlock<T> block{state, bounds_, best_, first, first + width_};
      stream.run(EnrolColumns<T>{block, width_ + (state.a.cols - first) / 8});
      if (first < blocked_) take_block(stream, block);
    }
    for (Index j = blocked_; j < state.tau.size; ++j) {
      stream.run(ChoosePivot<T>{state, j});
      stream.run(ApplyPivot<T>{state, j});
    }
  }

 private:
  [[nodiscard]] Index blocked_steps(const Tuning& tuning, Index rows, Index cols) const {
    Index steps = 0;
    while (tuning.gpu && steps + width_ < rows && steps + 3 * width_ <= cols &&
           checked_product({rows - steps, cols - steps, sizeof(T)}) > 2 * tuning.cached_bytes)
      steps += width_;
    return steps;
  }

  void take_block(Stream& stream, const PivotBlock<T>& block) const {
    const MatrixView<T>& a = block.state.a;
    const Index first = block.first;
    const Index end = block.end;
    for (Index j = first; j < end; ++j) {
      stream.run(ChoosePivot<T>{block.state, j});
      stream.run(AdvanceColumns<T>{block, j, false});
      if (j + 1 < end) stream.run(AdvanceColumns<T>{block, j, true});
    }
    const MatrixView<T> rest = rows_from(a.columns(end, a.cols - end), first);
    reflectors_.for_each(stream, Apply::q_adjoint, rows_from(a.columns(first, width_), first),
                         block.state.tau.slice(first, width_), [&](Index /*first*/, const BlockReflector<T>& q) {
                           const MatrixView<T> y = reflectors_.work.coefficients(stream, Apply::q_adjoint, q, rest);
                           stream.run(Tabulate<T, UnlessEnrolled<T>>{y, {block, y}});
                           stream.run(Multiply<T>{plain(q.v), plain(y), rest, -1, 1});
                         });
    stream.run(MeasureStaleColumns<T>{block});
  }

  Index width_;
  Index blocked_;
  VectorView<Real<T>> bounds_;
  VectorView<Real<T>> best_;
  PackedReflectors<T> reflectors_;
};

}  // namespace verla::detail
