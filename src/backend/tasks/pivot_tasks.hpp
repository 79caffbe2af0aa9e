// The steps of Householder QR with column pivoting. Norms are recomputed at every step, never downdated, and each is
// scaled on its own, so rows and columns may differ in size by the whole range of the type.
#pragma once

#include "backend/tasks/task.hpp"
#include "numerics/reflector.hpp"
#include "numerics/scaling.hpp"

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

  /// If not null, the columns were scaled by these, which move with them, and are compared as they were before.
  VectorView<R> column_largest = {};

  /// If not null, columns are compared as if each began with norm 1, and this counts the leading pivots above `rcond`.
  Index* ranks = nullptr;
  R rcond = 0;

  /// If not null, the largest entry of each pivot column is first moved to the top (Powell and Reid), which keeps
  /// the errors of each row in proportion to that row. Row i then comes from row rows[i].
  VectorView<Index> rows = {};

  MatrixView<T> carried = {};  ///< Becomes Qᴴ times itself.
  Extent steps = {};           ///< Later steps give τ = 0 and change nothing.
};

template <class Crew, class T>
VERLA_INLINE Real<T> column_norm(const Crew& crew, VectorView<T> x, Index first) {
  const Scaling<Real<T>> scaling(crew_largest(crew, first, x.size, [&](Index i) { return x[i]; }));
  return scaling.undo(
      std::sqrt(crew_sum(crew, first, x.size, [&](Index i) { return squared_modulus(scaling.apply(x[i])); })));
}

/// A task measures one column, and one more sets up the rest.
template <class T>
struct StartPivoting {
  using R = Real<T>;
  static constexpr bool long_tasks = true;

  Pivoting<T> state;

  [[nodiscard]] TaskGrid grid() const { return {state.a.cols + 1, state.a.count, state.a.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index j) const {
    if (j == state.a.cols) {
      for (Index i = crew.lane(); i < state.rows.size; i += Crew::width) state.rows.member(b)[i] = i;
      if (state.ranks != nullptr && crew.lane() == 0) state.ranks[b] = 0;
      return;
    }
    const R norm = column_norm(crew, state.a.member(b).column(j), 0);
    if (crew.lane() != 0) return;
    state.columns.member(b)[j] = j;
    state.norms.member(b)[j] = norm;
    R& weight = state.weights.member(b)[j] = 1;
    if (state.column_largest.data != nullptr) weight = Scaling<R>(state.column_largest.member(b)[j]).unit();
    if (state.ranks != nullptr) weight = norm > 0 ? 1 / norm : 0;
  }
};

/// A task owns a matrix: it brings the pivot to (j, j), and turns the column into its reflector.
template <class T>
struct ChoosePivot {
  using R = Real<T>;
  static constexpr bool long_tasks = true;

  Pivoting<T> state;
  Index j;

  [[nodiscard]] TaskGrid grid() const { return {1, state.a.count, greater(state.a.rows, state.a.cols)}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index /*item*/) const {
    if (!state.steps.covers(b, j)) {
      if (crew.lane() == 0) state.tau.member(b)[j] = T{};
      return;
    }
    const MatrixView<T> a = state.a.member(b);
    const auto score = [&](Index l) { return state.norms.member(b)[l] * state.weights.member(b)[l]; };
    const Index col = first_largest(crew, a.cols, score);
    swap_all(crew, a.column(j), a.column(col));
    if (crew.lane() == 0) {
      if (state.ranks != nullptr && state.ranks[b] == j && score(col) > state.rcond) state.ranks[b] = j + 1;
      swap_entries(state.columns, b, col);
      swap_entries(state.weights, b, col);
      swap_entries(state.column_largest, b, col);
    }
    if (state.rows.data != nullptr) {
      const Index row = first_largest(crew, a.rows, [&](Index i) { return a(i, j); });
      swap_all(crew, a.transposed().column(j), a.transposed().column(row));
      if (crew.lane() == 0) swap_entries(state.rows, b, row);
    }
    reflect(crew, a.column(j), state.tau.member(b)[j]);
  }

 private:
  /// The first index from j on whose entry is largest.
  template <class Crew, class Entry>
  [[nodiscard]] VERLA_INLINE Index first_largest(const Crew& crew, Index end, Entry entry) const {
    const auto largest = same_bits<Bits<R>>(crew_largest(crew, j, end, entry));
    Index first = end - 1;
    for (Index i = j + crew.lane(); i < first; i += Crew::width) {
      if (same_bits<Bits<R>>(magnitude(entry(i))) == largest) first = i;
    }
    return crew.reduce(first, [](Index x, Index y) { return lesser(x, y); });
  }

  /// The first sync ends the search that chose x and y, and the second publishes them.
  template <class Crew>
  VERLA_INLINE static void swap_all(const Crew& crew, VectorView<T> x, VectorView<T> y) {
    crew.sync();
    share_out(
        crew, 0, x.size, [&](Index i) { return x[i]; },
        [&](Index i, T held) {
          x[i] = y[i];
          y[i] = held;
        });
    crew.sync();
  }

  template <class Entry>
  VERLA_INLINE void swap_entries(VectorView<Entry> x, Index b, Index other) const {
    if (x.data == nullptr) return;
    const Entry held = x.member(b)[j];
    x.member(b)[j] = x.member(b)[other];
    x.member(b)[other] = held;
  }

  template <class Crew>
  VERLA_INLINE void reflect(const Crew& crew, VectorView<T> x, T& tau) const {
    const R tail_largest = crew_largest(crew, j + 1, x.size, [&](Index i) { return x[i]; });
    const Scaling<R> scaling(greater_magnitude(tail_largest, magnitude(x[j])));
    const T head = scaling.apply(x[j]);
    const R squares = crew_sum(crew, j + 1, x.size, [&](Index i) { return squared_modulus(scaling.apply(x[i])); });
    // A tail whose squares underflow beside the head still matters to its own small rows, so it is not dropped.
    const Reflector<T> reflector =
        make_reflector(head, tail_largest > 0 ? greater(squares, smallest_safe_square<R>) : squares);
    crew.sync();  // all have read the head
    share_out(
        crew, j + 1, x.size, [&](Index i) { return x[i]; },
        [&](Index i, T entry) { x[i] = reflector.tail_factor * scaling.apply(entry); });
    if (crew.lane() != 0) return;
    x[j] = make_scalar<T>(scaling.undo(reflector.beta));
    tau = reflector.tau;
  }
};

/// A task owns a column right of j, or a carried one: it applies Hⱼᴴ, and measures what remains.
template <class T>
struct ApplyPivot {
  static constexpr bool long_tasks = true;

  Pivoting<T> state;
  Index j;

  [[nodiscard]] TaskGrid grid() const {
    return {state.a.cols - j - 1 + state.carried.cols, state.a.count, state.a.rows - j};
  }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index item) const {
    if (!state.steps.covers(b, j)) return;
    const Index col = j + 1 + item;
    const bool own = col < state.a.cols;
    const VectorView<T> x = own ? state.a.member(b).column(col) : state.carried.member(b).column(col - state.a.cols);
    const VectorView<T> stored = state.a.member(b).column(j);
    const auto v = [&](Index i) { return i == j ? make_scalar<T>(1) : stored[i]; };

    const T step = -(conjugate(state.tau.member(b)[j]) *
                     crew_sum(crew, j, x.size, [&](Index i) { return conjugate(v(i)) * x[i]; }));
    share_out(
        crew, j, x.size, [&](Index i) { return add_product(x[i], step, v(i)); },
        [&](Index i, T entry) { x[i] = entry; });
    if (!own) return;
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

/// Row i is row order[i] of `from` within the extent, and zero beyond it.
template <class T>
struct GatheredRows {
  MatrixView<const T> from;
  VectorView<const Index> order;
  Extent extent = {};

  VERLA_INLINE T operator()(Index b, Index i, Index j) const {
    if (i >= order.size || !extent.covers(b, i)) return T{};
    const Index source = order.member(b)[i];
    return 0 <= source && source < from.rows ? from.member(b)(source, j) : not_a_number<T>();
  }
};

template <class T>
using GatherRows = Tabulate<T, GatheredRows<T>>;

}  // namespace verla::detail
