// The passes of a large exponential that go entry by entry.
#pragma once

#include "exponential/jobs.hpp"

namespace verla::detail {

/// A rule for Transcribe: the prescaled A; or with `ones`, D + E.
template <class T>
struct ScaledOrWhole {
  using R = Real<T>;

  struct Line {
    Index index;
    R one;
  };

  const Progress<T>* progress;
  VectorView<const R> ones = {};
  Shrink<R> shrink = Shrink<R>(0);

  [[nodiscard]] VERLA_INLINE ScaledOrWhole member(Index b) const {
    if (ones.data != nullptr) return {progress, ones.member(b)};
    return {progress, {}, Shrink<R>(progress[b].ledger.plan.prescale)};
  }

  [[nodiscard]] VERLA_INLINE Line row(Index i) const { return {i, ones.data != nullptr ? ones[i] : 0}; }
  [[nodiscard]] VERLA_INLINE static Line col(Index j) { return {j, 0}; }

  VERLA_INLINE T operator()(T entry, Line of_row, Line of_col) const {
    return shrink(entry) + make_scalar<T>(of_row.index == of_col.index ? of_row.one : 0);
  }
};

/// Turns the powers into the polynomial's parts; or once the third is Y, adds it to the second.
template <class T>
struct CombineParts {
  Course<T> course;
  bool adds_inner;

  [[nodiscard]] TaskGrid grid() const { return Run::grid(course.work[0]); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

}  // namespace verla::detail
