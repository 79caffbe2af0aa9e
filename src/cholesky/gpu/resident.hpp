// All of potrf for a matrix that one group holds: the scaling of cholesky/scales.hpp, the factorization by outer
// products, and the exact check.
//
// The matrix is cut into blocks of 16×16, and each thread has the same entry of every block on and below the diagonal.
// So a step costs it a few loads from shared memory for many products, and all stay busy as the matrix shrinks.
#pragma once

#include "backends/gpu/tasks.hpp"
#include "backends/gpu/team_rows.hpp"
#include "cholesky/ordinary.hpp"
#include "cholesky/panel.hpp"
#include "cholesky/small_factor.hpp"
#include "numerics/reflector.hpp"

namespace verla::detail::gpu {

/// A smaller matrix takes the last blocks, so that it skips the longest steps.
template <class T>
class ResidentCholesky {
 public:
  using R = Real<T>;

  static constexpr int edge = 16;
  static constexpr int threads = edge * edge;
  static constexpr int blocks = max_resident_cholesky_order<T> / edge;
  static constexpr int resident_groups = sizeof(T) == 4 ? 4 : 2;
  static_assert(threads == GroupCrew::width);

  struct Memory {
    T columns[blocks * (blocks + 1) / 2][edge][edge + 1];  ///< Of each block: Ã, and then L̃.
    R scales[blocks * edge];
    GroupCrew::Shared of_crew;
  };

  VERLA_DEVICE ResidentCholesky(const Group& group, Memory& memory, const FactorResidentCholesky<T>& job, Index member)
      : crew_{group, memory.of_crew},
        memory_(memory),
        job_(job),
        member_(member),
        input_(job.input.member(member)),
        n_(static_cast<int>(job.factor.rows)),
        first_(blocks - static_cast<int>(divide_up(n_, edge))) {}

  VERLA_DEVICE void run() {
    const Status given = load();
    finish(given, given == Status::ok ? factor() : -1);
  }

  /// Returns the status of the input.
  VERLA_DEVICE Status load() {
    const Place own = place_in(stored());
    find_scales();
    for_lower_blocks(0, [&](int a, int b) { entries_[a][b] = T{}; });
    const R asymmetry = crew_.reduce(add_input(own), GreaterMagnitude{});
    for_lower_blocks(first_, [&](int a, int b) { at(a, b, own) = entries_[a][b]; });
    squares_ = sum_of_squares(own);
    if (asymmetry == 0 && input_.triangle == Triangle::both) input_.triangle = Triangle::lower;
    if (is_ordinary_definite(squares_, asymmetry, n_)) return Status::ok;
    const Status status = survey_square(crew_, job_.input.member(member_), memory_.scales).input_status();
    find_scales();  // the survey borrowed their memory
    return status;
  }

  /// Returns the first pivot that is not positive, or −1. Half a warp owns a column, which the barrier publishes.
  VERLA_DEVICE int factor() {
    const Place own{crew_.lane() % edge, crew_.lane() / edge};
    for_lower_blocks(0, [&](int a, int b) { entries_[a][b] = b >= first_ ? at(a, b, own) : T{}; });
    int breakdown = n_;
    for_each_from<blocks>(first_, [&](int b) {
      const int left = (b - first_) * edge;
      VERLA_ROLLED
      for (int k = 0; k < lesser(edge, n_ - left); ++k) {
        if (warp_of(crew_.group) == k / 2) {
          const R pivot = crew_.group.shuffle(real_part(entries_[b][b]), k % 2 * edge + k);
          if (!(pivot >= smallest_normal<R>)) breakdown = lesser(breakdown, left + k);
          const SquareRoot<R> root(pivot);
          for_each_from<blocks>(b, [&](int a) {
            const T below = divide_by_root(entries_[a][b], root);
            if (own.col == k)
              at(a, b, own) = a > b || own.row > k ? below : make_scalar<T>(own.row == k ? root.value : 0);
          });
        }
        crew_.sync();
        subtract_column(b, k, own);
      }
    });
    breakdown = crew_.reduce(breakdown, [](int x, int y) { return lesser(x, y); });
    return breakdown < n_ ? breakdown : -1;
  }

  /// The reduction of the error, or else of the breakdown, lets all finish reading what is overwritten.
  VERLA_DEVICE void finish(Status given, int breakdown) {
    const R error = job_.check && given == Status::ok && breakdown < 0 ? std::sqrt(residual() / squares_) : R{0};
    const Report report = given == Status::ok ? judge_cholesky(error, error_limit<R>(n_), breakdown, job_.check)
                                              : Report{given, NAN, NAN};
    store(succeeded(report.status));
    if (crew_.lane() == 0) job_.reports[member_] = report;
  }

 private:
  /// Within a block.
  struct Place {
    int row;
    int col;
  };

  /// Neighbouring threads get neighbours in memory.
  template <class Entry>
  [[nodiscard]] VERLA_DEVICE Place place_in(const MatrixView<Entry>& a) const {
    const int along = crew_.lane() % edge;
    const int across = crew_.lane() / edge;
    return lies_by_rows(a) ? Place{across, along} : Place{along, across};
  }

  /// Its lower triangle is the one that is read, or the first of both.
  [[nodiscard]] VERLA_DEVICE MatrixView<const T> stored() const {
    return input_.triangle == Triangle::upper ? input_.view.transposed() : input_.view;
  }

  [[nodiscard]] VERLA_DEVICE T& at(int a, int b, Place place) const {
    return memory_.columns[a * (a + 1) / 2 + b][place.col][place.row];
  }

  template <class Visit>
  VERLA_DEVICE static void for_lower_blocks(int first, Visit visit) {
    for_each_from<blocks>(first, [&](int b) { for_each_from<blocks>(b, [&](int a) { visit(a, b); }); });
  }

  VERLA_DEVICE void find_scales() {
    if (const int i = crew_.lane(); i < blocks * edge)
      memory_.scales[i] = i < n_ ? diagonal_factor(real_part(input_.view(i, i))) : R{1};
    crew_.sync();
  }

  /// Adds Ã to the entries, and returns the largest disagreement of its triangles among them.
  VERLA_DEVICE R add_input(Place own) {
    const bool both = input_.triangle == Triangle::both;
    R asymmetry = 0;
    for_each_from<blocks>(first_, [&](int b) {
      const int j = (b - first_) * edge + own.col;
      T lower[blocks];
      T upper[blocks];
      for_each_from<blocks>(b, [&](int a) {
        const int i = (a - first_) * edge + own.row;
        lower[a] = j <= i && i < n_ ? stored()(i, j) : T{};
        upper[a] = j <= i && i < n_ && both ? stored()(j, i) : T{};
      });
      for_each_from<blocks>(b, [&](int a) {
        const PairScaling<R> scaling{memory_.scales[(a - first_) * edge + own.row], memory_.scales[j]};
        T entry = scaling.apply(conjugate_if(input_.triangle == Triangle::upper, lower[a]));
        const T mirror = conjugate(scaling.apply(upper[a]));
        if (both) asymmetry = larger(asymmetry, largest_part(entry - mirror));
        if (both) entry = (entry + mirror) * R{0.5};
        entries_[a][b] += a == b && own.row == own.col ? make_scalar<T>(real_part(entry)) : entry;
      });
    });
    return asymmetry;
  }

  /// Of the Hermitian matrix whose lower triangle the group holds.
  [[nodiscard]] VERLA_DEVICE R sum_of_squares(Place own) const {
    R sum = 0;
    for_lower_blocks(0, [&](int a, int b) {
      if (a > b || own.row >= own.col) sum += squared_modulus(entries_[a][b]) * (a > b || own.row > own.col ? 2 : 1);
    });
    return crew_.reduce(sum, Plus{});
  }

  /// Takes l·lᴴ from the entries, for column k of the blocks b.
  VERLA_DEVICE void subtract_column(int b, int k, Place own) {
    T down[blocks];
    for_each_from<blocks>(b, [&](int a) { down[a] = -at(a, b, {own.row, k}); });
    for_each_from<blocks>(b, [&](int c) {
      const T across = conjugate(at(c, b, {own.col, k}));
      for_each_from<blocks>(c, [&](int a) { entries_[a][c] = add_product(entries_[a][c], down[a], across); });
    });
  }

  /// ‖Ã − L̃·L̃ᴴ‖², with A read afresh and the sums in the opposite order.
  VERLA_DEVICE R residual() {
    const Place own = place_in(stored());
    for_lower_blocks(0, [&](int a, int b) { entries_[a][b] = T{}; });
    for_each_from<blocks>(0, [&](int from_last) {
      const int b = blocks - 1 - from_last;
      if (b < first_) return;
      VERLA_ROLLED
      for (int k = lesser(edge, n_ - (b - first_) * edge) - 1; k >= 0; --k) subtract_column(b, k, own);
    });
    add_input(own);
    return sum_of_squares(own);
  }

  VERLA_DEVICE void store(bool good) const {
    const MatrixView<T> to = (job_.upper ? job_.factor.transposed() : job_.factor).member(member_);
    const Place own = place_in(to);
    VERLA_ROLLED
    for (int i = own.row; i < n_; i += edge) {
      const R undo = unit_factor(memory_.scales[i]);
      for (int j = own.col; j < n_; j += edge) {
        const T entry = j <= i ? at(first_ + i / edge, first_ + j / edge, own) * undo : T{};
        to(i, j) = good ? conjugate_if(job_.upper && j < i, entry) : not_a_number<T>();
      }
    }
  }

  GroupCrew crew_;
  Memory& memory_;
  const FactorResidentCholesky<T>& job_;
  Index member_;
  HermitianInput<T> input_;
  int n_;
  int first_;  // the first block that is used
  R squares_ = 0;
  T entries_[blocks][blocks];
};

}  // namespace verla::detail::gpu
