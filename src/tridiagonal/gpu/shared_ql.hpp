// The QL iteration on the tridiagonal matrices of a group's SharedRows.
//
// The rotations of a sweep each depend on the one before, but not on the basis. So one lane finds them, and the owners
// of the rows apply them while it goes on to the next sweep.
#pragma once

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
    Pair<R>* const top = entries_ + first_;
    Pair<R>* const bottom = entries_ + last_;
    R d_below = bottom->first;
    R finished = 0;
    Pair<R> here = bottom[-1];
    QlSweep<R> chain(top->first, top[1].first, top->second, d_below);
    Pair<R>* split = bottom;
    turns += last_;
    for (Pair<R>* at = bottom; at != top; --at) {
      const Pair<R> next = at[at - 1 == top ? -1 : -2];
      const auto step = chain.step(here.first, d_below, here.second);
      *at = {finished = step.diagonal, step.off_diagonal};
      *--turns = {step.c, step.s};
      split = splits(step.off_diagonal) ? at : split;
      d_below = here.first;
      here = next;
    }
    bottom->second = 0;
    last_ = static_cast<int>(split - entries_);
    const R d = chain.top_diagonal(d_below);
    const bool converged = is_negligible(chain.top_off_diagonal(), d, finished);
    *top = {d, converged ? R{0} : chain.top_off_diagonal()};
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

/// Takes the published `entries`, and leaves the eigenvalues in them, in no order. The matrix is multiplied by the
/// eigenvectors, and published. Every e `splits` if it converged. Sweeps take turns at two buffers, so
/// one barrier both publishes the next and frees the last.
template <class T>
VERLA_DEVICE void diagonalize(const Group& group, const SharedRow<T>& row) {
  using R = Real<T>;
  if (row.owns) {
    Pair<R>& own = row.entries[row.i];
    if (row.i + 1 == row.n || is_negligible(own.second, own.first, row.entries[row.i + 1].first)) own.second = 0;
  }
  group.sync();
  QlChaser<R> chaser(row.entries, row.n);
  Pair<R>* const turns = row.template notes_as<Pair<R>>();
  for (int round = 0;; ++round) {
    const int now = round % 2;
    if (warp_of(group) == 0) {
      const Pair<int> span = row.chases ? chaser.sweep(turns + now * row.n, row.n) : Pair<int>{0, 0};
      if (row.chases) row.spans[now] = span;
      const unsigned sweeping = group.ballot(span.first != span.second);
      if (group.thread() == 0) row.busy[now] = sweeping != 0 ? 1 : 0;
    } else if (row.owns && round > 0) {
      turn_row(row, turns + (1 - now) * row.n, row.spans[1 - now]);
    }
    group.sync();
    if (row.busy[now] == 0) return;
  }
}

}  // namespace verla::detail::gpu
