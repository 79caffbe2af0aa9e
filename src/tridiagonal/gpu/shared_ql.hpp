// The QL iteration on the tridiagonal matrices of a group's SharedRows.
//
// The rotations of a sweep each depend on the one before, but not on the basis. So one lane finds them, and the owners
// of the rows apply them while it goes on to the next sweep.
#pragma once

#include "backends/gpu/team_rows.hpp"
#include "numerics/ql_sweep.hpp"
#include "tridiagonal/gpu/shared_rows.hpp"

namespace verla::detail::gpu {

/// Off-diagonal entries that split the matrix, whatever their neighbours: a test that is cheap enough for the chain.
template <class R>
VERLA_DEVICE bool splits(R e) {
  return !(std::abs(e) > negligible_entry<R>);
}

/// The serial part.
template <class R>
class QlChaser {
 public:
  VERLA_DEVICE QlChaser(Pair<R>* entries, int n) : entries_(entries), sweeps_left_(max_sweeps_per_eigenvalue * n) {}

  /// Sweeps the topmost unreduced block, and returns its first and last row; those are equal if there is none.
  VERLA_DEVICE Pair<int> sweep(Pair<R>* turns, int n) {
    while (first_ >= last_ && last_ + 1 < n) {
      first_ = ++last_;
      while (!splits(entries_[last_].second)) ++last_;
    }
    if (first_ >= last_ || sweeps_left_-- <= 0) return {0, 0};
    const Pair<int> span{first_, last_};
    chase(turns);
    return span;
  }

 private:
  VERLA_DEVICE void chase(Pair<R>* turns) {
    const Pair<R> top = entries_[first_];
    R d_below = entries_[last_].first;
    R finished = 0;
    Pair<R> here = entries_[last_ - 1];
    QlSweep<R> chain(top.first, entries_[first_ + 1].first, top.second, d_below);
    int split = last_;
    for (int k = last_; k > first_; --k) {
      const Pair<R> next = entries_[greater(k - 2, 0)];
      const auto step = chain.step(here.first, d_below, here.second);
      entries_[k] = {finished = step.diagonal, step.off_diagonal};
      turns[k - 1] = {step.c, step.s};
      split = splits(step.off_diagonal) ? k : split;
      d_below = here.first;
      here = next;
    }
    entries_[last_].second = 0;
    last_ = split;
    const R d = chain.top_diagonal(d_below);
    const bool converged = is_negligible(chain.top_off_diagonal(), d, finished);
    entries_[first_] = {d, converged ? R{0} : chain.top_off_diagonal()};
    first_ += converged ? 1 : 0;
  }

  Pair<R>* entries_;
  int sweeps_left_;
  int first_ = 0;
  int last_ = -1;
};

template <class T>
VERLA_DEVICE void turn_row(const SharedRow<T>& row, const Pair<Real<T>>* turns, Pair<int> span) {
  using R = Real<T>;
  if (span.first == span.second) return;
  T carried = row[span.second];
  in_bursts<4, -1>(
      span.second - 1, span.first - 1, [&](int k) { return Pair<T, Pair<R>>{row[k], turns[k]}; },
      [&](int k, const Pair<T, Pair<R>>& loaded) {
        const auto [c, s] = loaded.second;
        row[k + 1] = s * loaded.first + c * carried;
        carried = c * loaded.first - s * carried;
      });
  row[span.first] = carried;
}

/// A row that stays in shared memory.
template <class T>
struct RowInPlace {
  const SharedRow<T>& row;

  [[nodiscard]] VERLA_DEVICE int buffer_length() const { return row.n; }
  VERLA_DEVICE void turn(const Pair<Real<T>>* turns, Pair<int> span) const { turn_row(row, turns, span); }
  VERLA_DEVICE void forget() const {}
  VERLA_DEVICE void put_back() const {}
};

/// A row in registers. It goes in runs of four turns, and skips those outside the span.
template <class R>
class HeldRow {
 public:
  VERLA_DEVICE explicit HeldRow(const SharedRow<R>& row) : row_(row) {
    for_each_from<max_held_order>(0, [&](int k) { held_[k] = row.owns && k < row.n ? row[k] : 0; });
  }

  [[nodiscard]] VERLA_DEVICE int buffer_length() const { return (row_.n + 2) & ~3; }

  VERLA_DEVICE void turn(const Pair<R>* turns, Pair<int> span) {
    const unsigned wanted = (1U << span.second) - (1U << span.first);
    const auto take = [&](int k, Pair<R> by) {
      if (k + 1 == max_held_order || (wanted >> k & 1U) == 0) return;
      const R kept = by.first * held_[k];
      const R moved = by.second * held_[k];
      held_[k] = std::fma(-by.second, held_[k + 1], kept);
      held_[k + 1] = std::fma(by.first, held_[k + 1], moved);
    };
    VERLA_UNROLL
    for (int k = max_held_order - 4; k >= 0; k -= 4) {
      if ((wanted >> k & 15U) == 0) continue;
      const auto* const two = reinterpret_cast<const Pair<Pair<R>>*>(turns + k);
      const Pair<Pair<R>> low = two[0];
      const Pair<Pair<R>> high = two[1];
      take(k + 3, high.second);
      take(k + 2, high.first);
      take(k + 1, low.second);
      take(k, low.first);
    }
  }

  /// Tells the compiler that the serial work before it may use these registers.
  VERLA_DEVICE void forget() {
    for_each_from<max_held_order>(0, [&](int k) { held_[k] = 0; });
  }

  VERLA_DEVICE void put_back() const {
    for_each_from<max_held_order>(0, [&](int k) {
      if (row_.owns && k < row_.n) row_[k] = held_[k];
    });
  }

 private:
  const SharedRow<R>& row_;
  R held_[max_held_order];
};

/// Sweeps take turns at two buffers, so one barrier both publishes the next and frees the last.
template <class T, class Own>
VERLA_DEVICE void sweep_until_diagonal(const Group& group, const SharedRow<T>& row, Own own) {
  using R = Real<T>;
  QlChaser<R> chaser(row.entries, row.n);
  const auto turns = [&](int buffer) { return row.template notes_as<Pair<R>>() + buffer * own.buffer_length(); };
  for (int round = 0;; ++round) {
    const int now = round % 2;
    if (warp_of(group) == 0) {
      const Pair<int> span = row.chases ? chaser.sweep(turns(now), row.n) : Pair<int>{0, 0};
      if (row.chases) row.spans[now] = span;
      const unsigned sweeping = group.ballot(span.first != span.second);
      if (group.thread() == 0) row.busy[now] = sweeping != 0 ? 1 : 0;
      own.forget();
    } else if (row.owns && round > 0) {
      own.turn(turns(1 - now), row.spans[1 - now]);
    }
    group.sync();
    if (row.busy[now] == 0) return own.put_back();
  }
}

/// Takes the published `entries`, and leaves the eigenvalues in them, in no order. The matrix is multiplied by the
/// eigenvectors, and published. Every e `splits` if it converged.
template <class T>
VERLA_DEVICE void diagonalize(const Group& group, const SharedRow<T>& row) {
  if (row.owns) {
    Pair<Real<T>>& own = row.entries[row.i];
    if (row.i + 1 == row.n || is_negligible(own.second, own.first, row.entries[row.i + 1].first)) own.second = 0;
  }
  group.sync();
  if constexpr (RowPlan<T>::may_hold) {
    if (row.is_held()) {
      sweep_until_diagonal(group, row, HeldRow<T>(row));
      return group.sync();
    }
  }
  sweep_until_diagonal(group, row, RowInPlace<T>{row});
}

}  // namespace verla::detail::gpu
