// The steps of Householder QR with column pivoting. Norms are recomputed at every step, never downdated, and each is
// scaled on its own, so rows and columns may differ in size by the whole range of the type.
#pragma once

#include "numerics/reflector.hpp"
#include "numerics/scaling.hpp"
#include "runtime/task.hpp"

namespace verla::detail {

/// How many leading rows or columns count, for each matrix: its rank, unless that is `idle_at`, and then none.
struct Extent {
  const Index* ranks = nullptr;  ///< If null, there is no limit.
  Index idle_at = -1;

  [[nodiscard]] VERLA_INLINE bool covers(Index b, Index i) const {
    return ranks == nullptr || (ranks[b] != idle_at && i < ranks[b]);
  }
};

/// The state of the factorization A·P = Q·R. The column with the largest norm × weight goes next.
template <class T>
struct Pivoting {
  using R = Real<T>;

  MatrixView<T> a;  ///< Becomes LAPACK's packed form.
  VectorView<T> tau;
  VectorView<Index> columns;  ///< Column j of A·P is column columns[j] of A.
  VectorView<R> norms;        ///< Of what remains of each column.
  VectorView<R> weights;

  /// The columns were scaled by these, which move with them, and are compared as they were before.
  VectorView<R> column_largest = {};

  /// If not null, the largest entry of each pivot column is first moved to the top (Powell and Reid), which keeps
  /// the errors of each row in proportion to that row. Row i then comes from row rows[i].
  VectorView<Index> rows = {};

  Extent steps = {};  ///< Later steps give τ = 0 and change nothing.

  /// See AllSteps.
  [[nodiscard]] VERLA_INLINE bool has_chosen(Index b, Index pivots) const {
    return steps.covers(b, greater<Index>(pivots - 1, 0));
  }
};

/// The norm of entry(i), whatever its scale, for the whole crew.
template <class Crew, class Entry>
VERLA_INLINE auto crew_norm(const Crew& crew, Index begin, Index end, Entry entry) {
  const Scaling scaling(crew_largest(crew, begin, end, entry));
  return scaling.undo(
      std::sqrt(crew_sum(crew, begin, end, [&](Index i) { return squared_modulus(scaling.apply(entry(i))); })));
}

template <class Crew, class T>
VERLA_INLINE auto column_norm(const Crew& crew, VectorView<T> x, Index first) {
  return crew_norm(crew, first, x.size, [&](Index i) { return x[i]; });
}

/// The first index whose entry is largest, for the whole crew.
template <class Crew, class Entry>
VERLA_INLINE Index first_largest(const Crew& crew, Index begin, Index end, Entry entry) {
  using R = Real<decltype(entry(begin))>;
  Bits<R> own = 0;
  Index first = end - 1;
  for (Index i = begin + crew.lane(); i < end; i += Crew::width) {
    const auto size = same_bits<Bits<R>>(magnitude(entry(i)));
    if (size > own || i < begin + Crew::width) {
      own = size;
      first = i;
    }
  }
  const R largest = crew.reduce(same_bits<R>(own), [](R x, R y) { return greater_magnitude(x, y); });
  return crew.reduce(own == same_bits<Bits<R>>(largest) ? first : end - 1,
                     [](Index x, Index y) { return lesser(x, y); });
}

/// The first sync ends the search that chose x and y, and the second publishes them.
template <class Crew, class T>
VERLA_INLINE void swap_all(const Crew& crew, VectorView<T> x, VectorView<T> y) {
  crew.sync();
  share_out(
      crew, 0, x.size, [&](Index i) { return x[i]; },
      [&](Index i, T held) {
        x[i] = y[i];
        y[i] = held;
      });
  crew.sync();
}

template <class T>
VERLA_INLINE void swap_entries(VectorView<T> x, Index i, Index j) {
  const T held = x[i];
  x[i] = x[j];
  x[j] = held;
}

/// The reflector for the scaled x from row j on. When it returns, all of the crew have read the head.
template <class Crew, class T>
VERLA_INLINE Reflector<T> reflector_of(const Crew& crew, VectorView<T> x, Index j, const Scaling<Real<T>>& scaling) {
  using R = Real<T>;
  const T head = scaling.apply(x[j]);
  // A tail whose squares underflow beside the head still matters to its own small rows, so it is not dropped.
  const R squares = crew_sum(crew, j + 1, x.size, [&](Index i) { return squared_modulus(scaling.apply(x[i])); });
  const bool faint =
      squares < smallest_safe_square<R> && crew_largest(crew, j + 1, x.size, [&](Index i) { return x[i]; }) > 0;
  crew.sync();
  return make_reflector(head, faint ? smallest_safe_square<R> : squares);
}

/// A task measures one column, and one more sets up the rest.
template <class T>
struct StartPivoting {
  using R = Real<T>;
  static constexpr bool long_tasks = true;

  Pivoting<T> state;

  [[nodiscard]] VERLA_INLINE TaskGrid grid() const { return {state.a.cols + 1, state.a.count, state.a.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index j) const {
    if (j == state.a.cols) {
      for (Index i = crew.lane(); i < state.rows.size; i += Crew::width) state.rows.member(b)[i] = i;
      for (Index i = crew.lane(); i < state.tau.size; i += Crew::width) state.tau.member(b)[i] = T{};
      return;
    }
    const R norm = column_norm(crew, state.a.member(b).column(j), 0);
    if (crew.lane() != 0) return;
    state.columns.member(b)[j] = j;
    state.norms.member(b)[j] = norm;
    state.weights.member(b)[j] = Scaling<R>(state.column_largest.member(b)[j]).unit();
  }
};

/// A task owns a matrix: it brings the pivot to (j, j), and turns the column into its reflector.
template <class T>
struct ChoosePivot {
  using R = Real<T>;
  static constexpr bool long_tasks = true;

  Pivoting<T> state;
  Index j;

  [[nodiscard]] VERLA_INLINE TaskGrid grid() const { return {1, state.a.count, greater(state.a.rows, state.a.cols)}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index /*item*/) const {
    if (!state.steps.covers(b, j)) return;
    const MatrixView<T> a = state.a.member(b);
    const auto score = [&](Index l) { return state.norms.member(b)[l] * state.weights.member(b)[l]; };
    const Index col = first_largest(crew, j, a.cols, score);
    swap_all(crew, a.column(j), a.column(col));
    if (crew.lane() == 0) {
      swap_entries(state.columns.member(b), j, col);
      swap_entries(state.weights.member(b), j, col);
      swap_entries(state.column_largest.member(b), j, col);
    }
    if (state.rows.data != nullptr) {
      const Index row = first_largest(crew, j, a.rows, [&](Index i) { return a(i, j); });
      swap_all(crew, a.transposed().column(j), a.transposed().column(row));
      if (crew.lane() == 0) swap_entries(state.rows.member(b), j, row);
    }
    reflect(crew, a.column(j), state.tau.member(b)[j]);
  }

 private:
  template <class Crew>
  VERLA_INLINE void reflect(const Crew& crew, VectorView<T> x, T& tau) const {
    const Scaling<R> scaling(crew_largest(crew, j, x.size, [&](Index i) { return x[i]; }));
    const Reflector<T> reflector = reflector_of(crew, x, j, scaling);
    share_out(
        crew, j + 1, x.size, [&](Index i) { return x[i]; },
        [&](Index i, T entry) { x[i] = reflector.tail_factor * scaling.apply(entry); });
    if (crew.lane() != 0) return;
    x[j] = make_scalar<T>(scaling.undo(reflector.beta));
    tau = reflector.tau;
  }
};

/// A task owns a column right of j: it applies Hⱼᴴ, and measures what remains.
template <class T>
struct ApplyPivot {
  static constexpr bool long_tasks = true;

  Pivoting<T> state;
  Index j;

  [[nodiscard]] VERLA_INLINE TaskGrid grid() const { return {state.a.cols - j - 1, state.a.count, state.a.rows - j}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const {
    if (!state.steps.covers(b, j)) return;
    const Index col = j + 1 + item;
    const VectorView<T> x = state.a.member(b).column(col);
    const VectorView<T> stored = state.a.member(b).column(j);
    const auto v = [&](Index i) { return i == j ? make_scalar<T>(1) : stored[i]; };

    const T step = -(conjugate(state.tau.member(b)[j]) *
                     crew_sum(crew, j, x.size, [&](Index i) { return conjugate(v(i)) * x[i]; }));
    share_out(
        crew, j, x.size, [&](Index i) { return add_product(x[i], step, v(i)); },
        [&](Index i, T entry) { x[i] = entry; });
    crew.sync();  // the norm shares the rows out differently
    Real<T> norm = column_norm(crew, x, j + 1);
    // What a reflector leaves of a column may be subnormal rounding errors, which later steps could not keep in order.
    if (norm < smallest_normal<Real<T>> && magnitude(step) != 0 && state.rows.data == nullptr) {
      for (Index i = j + 1 + crew.lane(); i < x.size; i += Crew::width) x[i] = T{};
      norm = 0;
    }
    if (crew.lane() == 0) state.norms.member(b)[col] = norm;
  }
};

/// Row i is row order[i] of `from` within the extent, and zero beyond it. Without an order, it is row i.
template <class T>
struct GatheredRows {
  MatrixView<const T> from;
  VectorView<const Index> order = {};
  Extent extent = {};

  VERLA_INLINE T operator()(Index b, Index i, Index j) const {
    if (order.data == nullptr) return from.member(b)(i, j);
    if (i >= order.size || !extent.covers(b, i)) return T{};
    const Index source = order.member(b)[i];
    return 0 <= source && source < from.rows ? from.member(b)(source, j) : not_a_number<T>();
  }
};

template <class T>
using GatherRows = Tabulate<T, GatheredRows<T>>;

}  // namespace verla::detail
