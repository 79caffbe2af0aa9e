// Moves chosen eigenvalues to the top of a Schur form, by exchanges of neighbouring blocks.
//
// If A·X − X·B = C, the columns of [−X; I] span the invariant subspace of [A C; 0 B] that belongs to B. A QR
// factorization of them takes that block to the top. See Bai and Demmel, On swapping diagonal blocks in real Schur form
// (1993).
#pragma once

#include "eig/state.hpp"
#include "numerics/scaling.hpp"

namespace verla::detail {

/// A crew owns a matrix. Every lane works out each exchange, and they share its rotations.
template <class T>
struct ReorderSchur {
  using R = Real<T>;

  EigState<T> state;
  VectorView<const Index> selected;

  [[nodiscard]] TaskGrid grid() const { return {1, state.t.count, state.t.rows * state.t.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index /*item*/) const {
    if (state.skips(b)) return;
    const int n = state.size();
    const Form form{square_of(state.t, b), square_of(state.q, b), n};
    bool succeeds = true;
    for (int k = 0, top = 0; k < n && succeeds;) {
      const int rows = starts_pair(form.t, n, k) ? 2 : 1;
      const bool moves = selected.member(b)[k] != 0 || selected.member(b)[k + rows - 1] != 0;
      for (int at = k; moves && at > top && succeeds;) {
        const int above = at - 2 >= top && starts_pair(form.t, n, at - 2) ? 2 : 1;
        at -= above;
        succeeds = form.exchange_blocks(crew, at, above, rows);
      }
      top += moves ? rows : 0;
      k += rows;
    }
    for (int k = 0; !is_complex<T> && k + 1 < n; ++k) standardize_block(crew, form.t, form.q, n, k);
    if (crew.lane() == 0) state.progress[b].has_form = succeeds ? 1 : 0;
  }

 private:
  struct Form {
    static constexpr int most = is_complex<T> ? 1 : 4;  // unknowns

    ByColumns<T, Index> t;
    ByColumns<T, Index> q;
    int order;

    /// The block of `above` rows at k, and the one of `below` rows after it. It fails if they stay coupled.
    template <class Crew>
    [[nodiscard]] VERLA_INLINE bool exchange_blocks(const Crew& crew, int k, int above, int below) const {
      const int size = above + below;
      const ByColumns<T, Index> own = t.from(k, k);
      const T corners[2] = {own(0, 0), own(size - 1, size - 1)};
      R largest = 0;
      for (int at = 0; at < size * size; ++at) largest = greater(largest, magnitude(own(at % size, at / size)));
      T basis[2][4] = {};
      find_basis(own, above, below, Scaling<R>(largest), basis);
      for (int j = 0; j < below; ++j) {
        for (int i = above + j - 1; i >= j; --i) {
          if (is_zero(basis[j][i + 1])) continue;
          const Turn<T> turn = Turn<T>::toward(basis[j][i], basis[j][i + 1]);
          for (T* const column : basis) turn.turn_column(column[i], column[i + 1]);
          apply(crew, turn, k + i, k, k + size);
        }
      }
      R left = 0;
      for (int at = 0; at < above * below; ++at)
        left = greater_magnitude(left, magnitude(own(below + at % above, at / above)));
      crew.sync();
      if (crew.lane() == 0) {
        for (int at = 0; at < above * below; ++at) own(below + at % above, at / above) = T{};
        if (below == 1) own(0, 0) = corners[1];
        if (above == 1) own(size - 1, size - 1) = corners[0];
      }
      crew.sync();
      return left <= 20 * epsilon<R> * largest + smallest_safe_square<R>;
    }

    /// The barriers end the reading of the blocks, the rows' turn and the columns' turn.
    template <class Crew>
    VERLA_INLINE void apply(const Crew& crew, const Turn<T>& turn, int row, int first, int end) const {
      crew.sync();
      each(crew, first, order, [&](int j) { turn.turn_column(t(row, j), t(row + 1, j)); });
      each(crew, 0, order, [&](int i) { turn.turn_row(q(i, row), q(i, row + 1)); });
      crew.sync();
      each(crew, 0, end, [&](int i) { turn.turn_row(t(i, row), t(i, row + 1)); });
      crew.sync();
    }

    /// The columns of [−X; I], by elimination with complete pivoting. No pivot is below ε.
    VERLA_INLINE static void find_basis(const ByColumns<T, Index>& own, int above, int below, const Scaling<R>& scaling,
                                        T (&basis)[2][4]) {
      const int unknowns = lesser(+most, above * below);
      T system[most][most + 1] = {};
      for (int e = 0; e < unknowns; ++e) {
        const int i = e % above;
        const int j = e / above;
        for (int l = 0; l < above; ++l) system[e][l + j * above] += scaling.apply(own(i, l));
        for (int l = 0; l < below; ++l) system[e][i + l * above] -= scaling.apply(own(above + l, above + j));
        system[e][most] = scaling.apply(own(i, above + j));
      }
      int rows[most] = {};
      int columns[most] = {};
      unsigned used = 0;  // rows, and four bits higher columns
      for (int step = 0; step < unknowns; ++step) {
        R best = -1;
        for (int at = 0; at < unknowns * unknowns; ++at) {
          const int i = at % unknowns;
          const int j = at / unknowns;
          if ((used >> i & 1U) != 0 || (used >> (4 + j) & 1U) != 0 || magnitude(system[i][j]) <= best) continue;
          best = magnitude(system[i][j]);
          rows[step] = i;
          columns[step] = j;
        }
        used |= 1U << rows[step] | 16U << columns[step];
        T* const pivot_row = system[rows[step]];
        const T inverse = reciprocal(best < epsilon<R> ? make_scalar<T>(epsilon<R>) : pivot_row[columns[step]]);
        for (int j = 0; j <= most; ++j) pivot_row[j] = pivot_row[j] * inverse;
        for (int i = 0; i < unknowns; ++i) {
          const T multiple = (used >> i & 1U) != 0 ? T{} : system[i][columns[step]];
          for (int j = 0; j <= most; ++j) system[i][j] -= multiple * pivot_row[j];
        }
      }
      for (int step = unknowns - 1; step >= 0; --step) {
        T entry = -system[rows[step]][most];
        for (int later = step + 1; later < unknowns; ++later)
          entry -= system[rows[step]][columns[later]] * basis[columns[later] / above][columns[later] % above];
        basis[columns[step] / above][columns[step] % above] = entry;
      }
      for (int j = 0; j < below; ++j) basis[j][above + j] = make_scalar<T>(1);
    }
  };
};

}  // namespace verla::detail
