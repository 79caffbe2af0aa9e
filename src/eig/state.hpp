// What the stages of a large matrix keep on the device.
#pragma once

#include "eig/call.hpp"

namespace verla::detail {

struct EigProgress {
  Scales scales;
  std::uint8_t is_active;  ///< Jobs pass over a matrix that is refused, or that needs no second attempt.
  std::uint8_t has_form;   ///< The iteration has converged, or the reordering has succeeded.
};

template <class T>
struct EigState {
  using R = Real<T>;
  using C = ComplexFor<T>;

  EigProgress* progress;
  MatrixView<T> t;  ///< B, H, T, and then the right vectors.
  MatrixView<T> q;
  MatrixView<T> x;  ///< The reflectors, B again for the check, the right vectors of T, and then the left vectors.
  MatrixView<T> y;  ///< The left vectors of T.
  int* order;
  int* counts;
  Exponent* exponents;
  C* values;
  MatrixView<R> figures;  ///< A column for each Figure.

  enum Figure : std::uint8_t { weight, noise, largest, overlap, right_residual, left_residual, figure_count };

  [[nodiscard]] VERLA_INLINE int size() const { return static_cast<int>(t.rows); }
  [[nodiscard]] VERLA_INLINE bool skips(Index b) const { return progress[b].is_active == 0; }
  [[nodiscard]] VERLA_INLINE R* figure(Index b, Figure which) const { return &figures.member(b)(0, which); }
  [[nodiscard]] VERLA_INLINE C* values_of(Index b) const { return values + b * t.rows; }
  [[nodiscard]] VERLA_INLINE Frame frame(Index b) const { return {order + b * t.rows, exponents + b * t.rows, size()}; }

  [[nodiscard]] VERLA_INLINE EigSolution<T, ByColumns<T, Index>> solution(Index b, EigGoal goal) const {
    const bool has_vectors = goal == EigGoal::eigenvectors;
    return {frame(b), progress[b].scales, square_of(has_vectors ? x : t, b), square_of(has_vectors ? t : q, b),
            values_of(b)};
  }
};

}  // namespace verla::detail
