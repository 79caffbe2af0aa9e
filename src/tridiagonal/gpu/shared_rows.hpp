// Small matrices side by side in a group's shared memory, with a thread to each row.
//
// The group's first warp owns no rows: it runs each matrix's serial work, a lane to a matrix. The other threads own the
// rows of one matrix after another, with no regard to warps, so no order wastes lanes. All talk through shared memory.
#pragma once

#include "backends/gpu/work_group.hpp"
#include "tridiagonal/arrangement.hpp"

namespace verla::detail::gpu {

/// Calls use(k, load(k)) for k = first, first + Step, … short of `end`. Loads go out a few at a time, ahead of any
/// store.
template <int Burst = 4, int Step = 1, class Load, class Use>
VERLA_DEVICE void in_bursts(int first, int end, Load load, Use use) {
  int k = first;
  VERLA_ROLLED
  for (; (end - k) * Step >= Burst; k += Burst * Step) {
    decltype(load(k)) loaded[Burst];
    VERLA_UNROLL
    for (int i = 0; i < Burst; ++i) loaded[i] = load(k + i * Step);
    VERLA_UNROLL
    for (int i = 0; i < Burst; ++i) use(k + i * Step, loaded[i]);
  }
  const int rest = (end - k) * Step;
  decltype(load(k)) loaded[Burst - 1] = {};
  VERLA_UNROLL
  for (int i = 0; i < Burst - 1; ++i) {
    if (i < rest) loaded[i] = load(k + i * Step);
  }
  VERLA_UNROLL
  for (int i = 0; i < Burst - 1; ++i) {
    if (i < rest) use(k + i * Step, loaded[i]);
  }
}

/// Two things that one instruction can load, if they are small enough.
template <class A, class B = A>
struct alignas(lesser<std::size_t>(16, 2 * greater(sizeof(A), sizeof(B)))) Pair {
  A first;
  B second;
};

/// Between these orders a thread holds a row of float32 in registers while it works on it.
inline constexpr int min_held_order = 12;
inline constexpr int max_held_order = 32;

/// How a launch deals `count` matrices of order n out to groups.
template <class T>
struct RowPlan {
  using R = Real<T>;
  static constexpr bool may_hold = std::is_same_v<T, float>;
  /// With nine warps, four groups leave each thread the 56 registers that it needs to hold a row.
  static constexpr int most_threads = lesser(may_hold ? 288 : 256, max_group_threads);

  int n;
  int members;  ///< Of a group.
  Index count;

  bool spare = false;  ///< Whether a group has room for two matrices of order 32, and 16 threads to two rows.

  /// A group takes more matrices only when there are enough groups to fill the GPU.
  RowPlan(const Tuning& tuning, Index order, Index matrices) : n(static_cast<int>(order)), count(matrices) {
    constexpr int usual_threads = 128;
    const Index wanted = divide_up(count, divide_up(tuning.busy_threads + 1, usual_threads));
    const Index rows = lesser<Index>(most_threads, tuning.group_threads) - warp_size;
    members = static_cast<int>(lesser<Index>(wanted, lesser<Index>(warp_size, rows / n)));
    while (members > 1 && size().shared_bytes > max_shared_bytes) --members;
  }

  /// Between rows, and between the matrices' vectors. It spreads a column over all banks, and a diagonal over many.
  [[nodiscard]] VERLA_INLINE int line() const {
    return spare ? warp_size + 1 : (n | 1) + (n > 8 && (n | 1) % 8 == 7 ? 2 : 0);
  }

  // What a matrix has beside its entries, and where all of each start.
  using Notes = Pair<Pair<R>>;  // for each row: two scalars, or the turns of two sweeps
  using Spans = Pair<Pair<int>>;
  /// A held row takes turns four at a time. An odd number keeps the matrices in different banks.
  [[nodiscard]] VERLA_INLINE int notes() const { return may_hold ? greater(line(), ((n + 2) & ~3) + 1) : line(); }
  [[nodiscard]] VERLA_INLINE int spans_at() const { return members * notes() * sizeof(Notes); }
  [[nodiscard]] VERLA_INLINE int busy_at() const { return spans_at() + members * sizeof(Spans); }
  [[nodiscard]] VERLA_INLINE int entries_at() const { return busy_at() + sizeof(Spans); }
  [[nodiscard]] VERLA_INLINE int tile_at() const { return entries_at() + members * line() * sizeof(Pair<R>); }

  [[nodiscard]] VERLA_INLINE int placements_at() const {
    return tile_at() + sizeof(T) * line() * (spare ? 2 * warp_size : n * members);
  }

  [[nodiscard]] Index groups() const { return divide_up(count, members); }
  [[nodiscard]] GroupSize size() const {
    const Index warps = greater(1 + divide_up(Index{members} * n, warp_size), spare ? divide_up(n, 4) : 0);
    return {static_cast<int>(warp_size * warps),
            static_cast<int>(placements_at() + sizeof(Pair<R>) * line() * members)};
  }
};

/// A thread's place in a RowPlan.
template <class T>
struct SharedRow {
  using R = Real<T>;

  int n;
  int line;
  int i;        ///< Its row.
  bool owns;    ///< Whether it has one,
  bool chases;  ///< or else a matrix's serial work.
  Index member;
  T* matrix;
  T* own_row;
  Pair<R>* entries;  ///< d and e of the tridiagonal form.
  Pair<int>* spans;  ///< The rows of two sweeps,
  int* busy;         ///< and whether any matrix of the group took them. One more flag follows those two.
  std::byte* notes;

  VERLA_DEVICE SharedRow(const Group& group, const RowPlan<T>& plan, std::byte* shared) : n(plan.n), line(plan.line()) {
    const int place = group.thread() - warp_size;
    const int slot = place < 0 ? group.thread() : place / n;
    i = place < 0 ? 0 : place - slot * n;
    member = group.index() * plan.members + slot;
    const bool live = slot < plan.members && member < plan.count;
    owns = live && place >= 0;
    chases = live && place < 0;
    const int own = live ? slot : 0;  // the others see the first matrix
    matrix = reinterpret_cast<T*>(shared + plan.tile_at()) + own * n * line;
    own_row = matrix + i * line;
    entries = reinterpret_cast<Pair<R>*>(shared + plan.entries_at()) + own * line;
    spans = reinterpret_cast<Pair<int>*>(shared + plan.spans_at()) + 2 * own;
    busy = reinterpret_cast<int*>(shared + plan.busy_at());
    notes = shared + own * plan.notes() * sizeof(typename RowPlan<T>::Notes);
  }

  [[nodiscard]] VERLA_DEVICE bool is_held() const { return min_held_order <= n && n <= max_held_order; }

  [[nodiscard]] VERLA_DEVICE T& at(int row, int col) const { return matrix[row * line + col]; }
  [[nodiscard]] VERLA_DEVICE T& operator[](int col) const { return own_row[col]; }

  /// Of a graded matrix. They lie as far apart as the entries do, so they need no pointer of their own.
  [[nodiscard]] VERLA_DEVICE Placements<std::int16_t> placements(const RowPlan<T>& plan) const {
    static_assert(Placements<std::int16_t>::per_row * sizeof(std::int16_t) <= sizeof(Pair<R>));
    std::byte* const start = reinterpret_cast<std::byte*>(entries) + (plan.placements_at() - plan.entries_at());
    return {reinterpret_cast<std::int16_t*>(start), n};
  }

  /// The notes, as one Note for each row.
  template <class Note>
  [[nodiscard]] VERLA_DEVICE Note* notes_as() const {
    static_assert(sizeof(Note) <= sizeof(typename RowPlan<T>::Notes));
    return reinterpret_cast<Note*>(notes);
  }

  /// Rows are paired with the next ones round a circle, so that each pair has one owner and the work is even. This
  /// row's partners are those 0 to partners() − 1 steps on.
  [[nodiscard]] VERLA_DEVICE int partners() const { return n / 2 + (n % 2 == 0 && i >= n / 2 ? 0 : 1); }
  [[nodiscard]] VERLA_DEVICE int partner(int steps) const { return i + steps < n ? i + steps : i + steps - n; }
};

}  // namespace verla::detail::gpu
