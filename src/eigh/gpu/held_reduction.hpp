// Reduces the real matrices of a group's SharedRows to tridiagonal form, with each row in its thread's registers.
//
// Each step moves a row along by one, so the column in hand is always the first, and registers need no run-time index.
// Vectors count from the row below it. A loop over one has no branch, so it has a form for every eight entries, and
// the vectors are padded with zeros.
#pragma once

#include "backends/gpu/team_rows.hpp"
#include "numerics/reflector.hpp"
#include "tridiagonal/gpu/shared_rows.hpp"

namespace verla::detail::gpu {

/// The notes hold the column, p = τ·A·v and every τ, and the matrix's own memory the reflectors, one after another.
template <class R>
class HeldReduction {
 public:
  VERLA_DEVICE HeldReduction(const Group& group, const SharedRow<R>& row)
      : group_(group), row_(row), x_(row.template notes_as<R>()), v_(first_run(row.matrix)) {}

  /// Leaves the tridiagonal matrix in `entries`, and Q in the matrix. Each step ends with a barrier that publishes
  /// what it wrote, or frees what it read.
  VERLA_DEVICE void run() {
    for_each_from<width>(0, [&](int k) { held_[k] = row_.owns && k < row_.n ? row_[k] : 0; });
    step([&] { clear(); });
    step([&] { share_column(0); });
    reduce<width>(0);
    group_.sync();
    step([&] { store_basis(); });
  }

 private:
  static constexpr int width = max_held_order;
  static constexpr int phase = 8;

  /// What one instruction loads.
  struct alignas(16) Run {
    static constexpr int length = 16 / sizeof(R);
    R at[length];
  };
  struct Column {
    R tau;
    R v;
    R p;
  };

  VERLA_DEVICE static R* first_run(R* memory) {
    return memory + (0 - reinterpret_cast<std::uintptr_t>(memory)) % sizeof(Run) / sizeof(R);
  }
  VERLA_DEVICE static R entry(const R* vector, int k) {
    return reinterpret_cast<const Run*>(vector)[k / Run::length].at[k % Run::length];
  }

  [[nodiscard]] VERLA_DEVICE int padded() const { return (row_.n + phase - 1) & -phase; }
  [[nodiscard]] VERLA_DEVICE R* products() const { return x_ + padded(); }
  [[nodiscard]] VERLA_DEVICE R& tau(int j) const { return x_[2 * padded() + j]; }

  /// This row's in a vector below row j. Row j itself clears the entry by which the vector has shrunk.
  [[nodiscard]] VERLA_DEVICE int place(int j) const { return (row_.i > j ? row_.i : row_.n) - j - 1; }

  template <class Work>
  VERLA_DEVICE void step(Work work) const {
    if (row_.owns) work();
    group_.sync();
  }

  /// Between two passes over a vector. Without the barrier the compiler would keep all of it in registers.
  template <class Work>
  VERLA_DEVICE void first_pass(Work work) const {
    if (row_.owns) work();
    group_.sync_warp();
  }

  VERLA_DEVICE void clear() const {
    for (int k = 0; k < row_.line; ++k) row_[k] = 0;
    reinterpret_cast<Run*>(x_)[row_.i] = {};
  }

  VERLA_DEVICE void share_column(int j) const {
    if (row_.i == j) row_.entries[j] = {held_[0], 0};
    if (row_.i >= j) x_[place(j)] = row_.i > j ? held_[0] : 0;
  }

  /// Takes the columns from `first` on, which have at most `Live` rows below them, and leaves the product of their
  /// reflectors in the registers.
  template <int Live>
  VERLA_DEVICE void reduce(int first) {
    const int end = greater(first, row_.n - 1 - (Live - phase));
    VERLA_ROLLED
    for (int j = first; j < end; ++j, v_ += Live) reduce_column<lesser(Live, width - 1)>(j);
    if constexpr (Live > phase) reduce<Live - phase>(end);
    for_each_from<Live>(Live - phase, [&](int k) { held_[k] = 0; });
    VERLA_ROLLED
    for (int j = end - 1; j >= first; --j) {
      v_ -= Live;
      extend_basis<lesser(Live, width - 1)>(j);
    }
  }

  /// A −= v·pᵀ + (p − τ·vᵀ·p·v)·vᵀ. Finished rows keep the others company, and store nothing.
  template <int Live>
  VERLA_DEVICE void reduce_column(int j) {
    Column own{};
    step([&] { own = multiply<Live>(j); });
    R form = 0;
    first_pass([&] {
      for_each_from<Live>(0, [&](int k) {
        held_[k] = held_[k + 1] - own.v * entry(products(), k);
        form += entry(v_, k) * entry(products(), k);
      });
    });
    step([&] {
      const R w = own.p - own.tau * form * own.v;
      for_each_from<Live>(0, [&](int k) { held_[k] -= w * entry(v_, k); });
      share_column(j + 1);
    });
  }

  /// Every row finds the reflector of column j for itself, in the pass that multiplies by it.
  template <int Live>
  [[nodiscard]] VERLA_DEVICE Column multiply(int j) const {
    R dot = 0;
    R squares = 0;
    for_each_from<Live>(1, [&](int k) {
      dot += held_[k + 1] * entry(x_, k);
      squares += entry(x_, k) * entry(x_, k);
    });
    const Reflector<R> reflector = make_reflector(entry(x_, 0), squares);
    const R v = row_.i == j + 1 ? 1 : reflector.tail_factor * held_[0];
    const R p = reflector.tau * (held_[1] + reflector.tail_factor * dot);
    if (row_.i >= j) products()[place(j)] = row_.i > j ? p : 0;
    if (row_.i > j) v_[place(j)] = v;
    if (row_.i == j) {
      row_.entries[j].second = reflector.beta;
      tau(j) = reflector.tau;
    }
    return row_.i > j ? Column{reflector.tau, v, p} : Column{};
  }

  /// Q = Hⱼ·Q. The thread holds its column of Q below row j + 1, and then below row j.
  template <int Live>
  VERLA_DEVICE void extend_basis(int j) {
    const R head = row_.i == j + 1 ? 1 : 0;
    R dot = head;
    first_pass([&] { for_each_from<Live - 1>(0, [&](int k) { dot += entry(v_, k + 1) * held_[k]; }); });
    if (!row_.owns) return;
    const R shift = -(tau(j) * dot);
    VERLA_UNROLL
    for (int k = Live - 1; k > 0; --k) held_[k] = held_[k - 1] + shift * entry(v_, k);
    held_[0] = head + shift;
  }

  VERLA_DEVICE void store_basis() const {
    row_.at(0, row_.i) = row_.i == 0 ? 1 : 0;
    for_each_from<width>(1, [&](int k) {
      if (k < row_.n) row_.at(k, row_.i) = held_[k - 1];
    });
  }

  const Group& group_;
  const SharedRow<R>& row_;
  R* x_;
  R* v_;  // the reflector in hand
  R held_[width];
};

}  // namespace verla::detail::gpu
