// The jobs for large matrices that are a task for each column or vector.
#pragma once

#include "eig/state.hpp"

namespace verla::detail {

/// B, or zeros for a matrix that is passed over.
template <class T>
struct BalancedEntry {
  EigState<T> state;
  MatrixView<const T> a;

  VERLA_INLINE T operator()(Index b, Index i, Index j) const {
    if (state.skips(b)) return {};
    return state.frame(b).balanced(a.member(b), state.progress[b].scales, static_cast<int>(i), static_cast<int>(j));
  }
};

template <class T>
using LoadBalanced = Tabulate<T, BalancedEntry<T>>;

/// What is asked of each row or column.
enum class Appraisal : std::uint8_t {
  weight,   ///< From B.
  noise,    ///< From Q and the weights, with the eigenvalue.
  overlap,  ///< From both triangles of vectors.
};

template <class T>
struct AppraiseColumns {
  EigState<T> state;
  Appraisal kind;

  [[nodiscard]] TaskGrid grid() const { return {state.t.cols, state.t.count, state.t.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// Rows `begin` to `end` of every vector of one side, counted as TriangularProblem does. A lane owns a vector.
template <class T>
struct SubstituteVectors {
  static constexpr int vectors_per_task = 32;

  EigState<T> state;
  MatrixView<const T> beyond;  ///< Those rows of T, and the one above, times the rows of X from `end` on.
  int begin;
  int end;
  bool left;

  [[nodiscard]] TaskGrid grid() const {
    return {divide_up(state.t.cols - begin + 1, vectors_per_task), state.t.count,
            vectors_per_task * beyond.rows * beyond.rows};
  }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

template <class T>
struct NormalizeVectors {
  EigState<T> state;
  bool left;

  [[nodiscard]] TaskGrid grid() const { return {state.t.cols, state.t.count, 3 * state.t.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// Writes the caller's matrices.
template <class T>
struct DeliverColumns {
  EigCall<T> call;
  EigState<T> state;

  [[nodiscard]] TaskGrid grid() const { return {state.t.cols, state.t.count, 2 * state.t.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

/// The mean square of Xᴴ·(A·v − λ·v) for each vector as the caller has it, or NaN if its length is not 1. For the left
/// vectors it is that of Xᴴ·(Aᴴ·v − conj(λ)·v), and it writes the conditions too.
template <class T>
struct MeasureVectors {
  EigCall<T> call;
  EigState<T> state;
  MatrixView<const T> probes;
  MatrixView<const T> image;  ///< Aᴴ·X, or for the left vectors A·X, in the scale of the surveys.
  const Survey<Real<T>>* surveys;
  bool left;

  [[nodiscard]] TaskGrid grid() const { return {state.t.cols, state.t.count, probe_count * state.t.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const;
};

}  // namespace verla::detail
