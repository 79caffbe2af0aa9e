// Loops that a crew shares, in the 32-bit indices that a GPU's inner loops want. A crew's width may be known only at
// run time. A wide one falls into teams, its warps, which need no barrier among their own lanes.
#pragma once

#include "runtime/task.hpp"

// Most of these loops run once in each lane, so unrolling would only lengthen them. ptxas 13.0 also
// miscompiles the unrolled long_sum of the deflation window.
#ifdef __CUDA_ARCH__
#define VERLA_CREW_LOOP _Pragma("unroll 1")
#else
#define VERLA_CREW_LOOP
#endif

namespace verla::detail {

/// A matrix that lies by columns.
template <class T, class Offset = int>
struct ByColumns {
  T* data;
  Offset stride;

  VERLA_INLINE T& operator()(int i, int j) const { return data[i + j * stride]; }
  [[nodiscard]] VERLA_INLINE ByColumns from(int i, int j) const { return {data + i + j * stride, stride}; }
};

/// Member b of a batch in scratch.
template <class T>
VERLA_INLINE ByColumns<T, Index> square_of(const MatrixView<T>& a, Index b) {
  return {a.data + b * a.batch_stride, a.col_stride};
}

template <class Crew>
VERLA_INLINE auto team_of(const Crew& crew) {
  if constexpr (requires { crew.team(); }) {
    return crew.team();
  } else {
    return crew;
  }
}

/// The visits must not depend on each other.
template <class Crew, class Visit>
VERLA_INLINE void each(const Crew& crew, int begin, int end, Visit visit) {
  VERLA_CREW_LOOP
  for (int i = begin + crew.lane(); i < end; i += crew.width) visit(i);
}

struct Renumbered {
  int width;
  int own;

  [[nodiscard]] VERLA_INLINE int lane() const { return own; }
};

/// The same crew, with its lanes counted from the middle: two short loops then run side by side.
template <class Crew>
VERLA_INLINE auto from_middle(const Crew& crew) {
  if constexpr (requires { crew.team(); }) {
    const int half = crew.width / 2;
    return Renumbered{crew.width, crew.lane() + (crew.lane() < half ? half : -half)};
  } else {
    return crew;
  }
}

/// All lanes of a team make each visit.
template <class Crew, class Visit>
VERLA_INLINE void each_by_team(const Crew& crew, int begin, int end, Visit visit) {
  constexpr int lanes = decltype(team_of(crew))::width;
  VERLA_CREW_LOOP
  for (int i = begin + crew.lane() / lanes; i < end; i += crew.width / lanes) visit(i);
}

template <class Crew, class Visit>
VERLA_INLINE void each_entry(const Crew& crew, int rows, int cols, Visit visit) {
  each_by_team(crew, 0, cols, [&](int j) { each(team_of(crew), 0, rows, [&](int i) { visit(i, j); }); });
}

template <class Crew, class N>
VERLA_INLINE N crew_total(const Crew& crew, N value) {
  return crew.reduce(value, [](N x, N y) { return x + y; });
}

template <class Crew, class N>
VERLA_INLINE N crew_greatest(const Crew& crew, N value) {
  return crew.reduce(value, [](N x, N y) { return greater(x, y); });
}

/// The sum of term(i), for the whole crew. A lane keeps four short chains, which bounds both its error and its latency.
template <class Crew, class Term>
VERLA_INLINE auto long_sum(const Crew& crew, int begin, int end, Term term) {
  using N = decltype(term(begin));
  constexpr int chain = 16;
  const int step = crew.width;
  N sum{};
  int i = begin + crew.lane();
  while (i + 3 * step < end) {
    N parts[4] = {};
    VERLA_CREW_LOOP
    for (int k = 0; k < chain && i + 3 * step < end; ++k, i += 4 * step) {
      for (int p = 0; p < 4; ++p) parts[p] += term(i + p * step);
    }
    sum += (parts[0] + parts[1]) + (parts[2] + parts[3]);
  }
  VERLA_CREW_LOOP
  for (; i < end; i += step) sum += term(i);
  return crew_total(crew, sum);
}

template <class T>
VERLA_INLINE bool is_zero(T x) {
  return real_part(x) == 0 && imaginary_part(x) == 0;
}

/// |re| + |im|
template <class T>
VERLA_INLINE Real<T> taxicab(T x) {
  if constexpr (is_complex<T>) {
    return std::abs(x.re) + std::abs(x.im);
  } else {
    return std::abs(x);
  }
}

template <class T>
using ComplexFor = Complex<Real<T>>;

template <class T>
VERLA_INLINE ComplexFor<T> to_complex(T x) {
  return {real_part(x), imaginary_part(x)};
}

}  // namespace verla::detail
