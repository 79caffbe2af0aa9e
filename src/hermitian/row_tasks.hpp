// The steps that hermitian/rows.hpp describes. Only the device knows which matrices need them, so they are always
// launched, and end at once for the others.
#pragma once

#include "hermitian/rows.hpp"

namespace verla::detail {

/// The rows or columns of one task: so many that a grid which has nothing to do is soon over.
struct Lines {
  static constexpr Index most = 16;

  Index begin;
  Index end;

  template <class T>
  static TaskGrid grid(const MatrixView<T>& square) {
    return {divide_up(square.rows, most), square.count, most * square.rows};
  }

  VERLA_INLINE Lines(Index n, Index item) : begin(item * most), end(lesser(n, begin + most)) {}
};

/// A task owns a matrix, and marks it if it is graded.
template <class T>
struct FindGrading {
  static constexpr bool long_tasks = true;

  HermitianInput<T> input;
  Survey<Real<T>>* surveys;

  [[nodiscard]] TaskGrid grid() const { return {1, input.view.count, Lines::most * input.view.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// Writes the largest entry of each row of the matrices that are graded or in doubt.
template <class T>
struct MeasureRows {
  HermitianInput<T> input;
  const Survey<Real<T>>* surveys;
  VectorView<Real<T>> largest;

  [[nodiscard]] TaskGrid grid() const { return Lines::grid(input.view); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// Refuses the matrices in doubt that have a row that is not Hermitian.
template <class T>
struct JudgeRows {
  using R = Real<T>;

  HermitianInput<T> input;
  Survey<R>* surveys;
  VectorView<const R> largest;

  [[nodiscard]] TaskGrid grid() const { return Lines::grid(input.view); }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

}  // namespace verla::detail
