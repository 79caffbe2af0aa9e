// The whole checked eigensolve of matrices that fit in shared memory, in one kernel and without scratch.
//
// A matrix is in turn A, the reflectors, Q and V. Each step ends with a barrier that publishes what it wrote.
#pragma once

#include "eigh/gpu/held_reduction.hpp"
#include "eigh/gpu/shared_grading.hpp"
#include "eigh/gpu/shared_jacobi.hpp"
#include "eigh/jobs.hpp"
#include "hermitian/tile.hpp"
#include "numerics/reflector.hpp"
#include "tridiagonal/gpu/shared_ql.hpp"

namespace verla::detail::gpu {

template <class T>
class SmallSolve {
 public:
  using R = Real<T>;

  VERLA_DEVICE SmallSolve(const Group& group, const SharedRow<T>& row, const SolveSmall<T>& job, const RowPlan<T>& plan)
      : group_(group), row_(row), job_(job), plan_(plan), n_(row.n), i_(row.i) {}

  VERLA_DEVICE void run() {
    if (group_.thread() == 0) suspect() = 0;
    step([&] { fetch(); });
    step([&] { inspect(); });
    step([&] { scale(); });
    if (suspect() != 0 && !grading().examine(survey_)) survey_.asymmetry = INFINITY;
    if (plan_.spare) {
      GroupJacobi<T>(group_, row_).diagonalize();
    } else {
      reduce_to_tridiagonal();
      if (suspect() != 0) grading().mirror();
      diagonalize(group_, row_);
      if (suspect() != 0) grading().mirror();
    }
    const int rank = suspect() != 0 ? grading().restore(survey_.largest, job_.values.member(row_.member)) : 0;
    step([&] { measure(is_arranged() ? rank : rank_of_own()); });
    if (row_.owns) conclude();  // only now may V overwrite A, which the check has read
  }

  /// Once it has run: the place of this row's eigenvalue, whose vector is the column of the same number.
  [[nodiscard]] VERLA_DEVICE int rank() const { return row_.template notes_as<Finding>()[i_].rank; }

 private:
  struct Column {
    T tau;
    T v;
    T p;  ///< τ·A·v
  };
  struct Finding {
    R matrix;
    R residual;
    R orthogonality;
    int rank;  ///< Of the row's eigenvalue.
  };

  template <class Work>
  VERLA_DEVICE void step(Work work) const {
    if (row_.owns) work();
    group_.sync();
  }

  /// Not zero if some matrix of the group may be graded, or is in doubt.
  [[nodiscard]] VERLA_DEVICE std::uint32_t& suspect() const { return reinterpret_cast<std::uint32_t*>(row_.busy)[2]; }

  [[nodiscard]] VERLA_DEVICE SharedGrading<T> grading() const {
    return {group_, row_, input(), row_.placements(plan_)};
  }

  [[nodiscard]] VERLA_DEVICE bool is_arranged() const { return suspect() != 0 && grading().is_arranged(); }

  [[nodiscard]] VERLA_DEVICE HermitianInput<T> input() const { return job_.input.member(row_.member); }

  /// Copies what may be read so that neighbours read neighbours, which transposes a row-major matrix.
  [[nodiscard]] VERLA_DEVICE bool is_row_major() const { return job_.input.view.col_stride == 1; }
  VERLA_DEVICE void fetch() const {
    const MatrixView<const T> a = is_row_major() ? input().view.transposed() : input().view;
    const bool both = job_.input.triangle == Triangle::both;
    const bool lower = (job_.input.triangle == Triangle::lower) != is_row_major();
    const T* const own = &a(i_, 0);
    in_bursts<8>(
        0, n_, [&](int j) { return both || (lower ? j <= i_ : j >= i_) ? own[j * a.col_stride] : T{}; },
        [&](int j, T x) { row_[j] = x; });
  }

  /// Entries (i, j) and (j, i) of the copy, as the only ones of a 2×2 matrix; or (i, i) as that of a 1×1 matrix.
  template <class Visit>
  VERLA_DEVICE void for_own_pairs(Visit visit) const {
    const T diagonal = row_[i_];
    visit(HermitianInput<T>{column_major(&diagonal, 1, 1), job_.input.triangle}, 0, i_);
    in_bursts<2>(
        1, row_.partners(), [&](int s) { return Pair<T>{row_[row_.partner(s)], row_.at(row_.partner(s), i_)}; },
        [&](int s, const Pair<T>& pair) {
          const int j = row_.partner(s);
          const bool first_is_lower = (i_ > j) != is_row_major();
          const T square[4] = {
              {}, first_is_lower ? pair.first : pair.second, first_is_lower ? pair.second : pair.first};
          visit(HermitianInput<T>{column_major(&square[0], 2, 2), job_.input.triangle}, 1, j);
        });
  }

  VERLA_DEVICE void inspect() const {
    Survey<R> seen{};
    for_own_pairs([&](const HermitianInput<T>& pair, int last, int /*j*/) {
      pair.inspect(last, 0, seen);
      pair.inspect(0, last, seen);
    });
    row_.template notes_as<Pair<R>>()[i_] = {seen.largest, seen.asymmetry};
  }

  VERLA_DEVICE void scale() {
    in_bursts(
        0, n_, [&](int k) { return row_.template notes_as<Pair<R>>()[k]; },
        [&](int /*k*/, Pair<R> seen) {
          survey_.largest = greater_magnitude(survey_.largest, seen.first);
          survey_.asymmetry = greater_magnitude(survey_.asymmetry, seen.second);
        });
    const Scaling<R> scaling(survey_.largest);
    const bool accepted = survey_.input_status() == Status::ok;
    const bool seems_small = is_small_entry(magnitude(real_part(row_[i_])), true, survey_.largest) &&
                             is_small_entry(row_.template notes_as<Pair<R>>()[i_].first, false, survey_.largest);
    if (accepted && (seems_small || is_in_doubt(survey_, n_))) atomic_max(&suspect(), std::uint32_t{1});
    for_own_pairs([&](const HermitianInput<T>& pair, int last, int j) {
      const T lower = accepted ? pair.entry(last, 0, scaling) : T{};
      row_.at(j, i_) = conjugate_if(i_ > j, lower);
      row_[j] = conjugate_if(i_ < j, lower);
    });
  }

  /// Leaves the tridiagonal matrix in `entries`, and Q in the matrix.
  VERLA_DEVICE void reduce_to_tridiagonal() const {
    if constexpr (RowPlan<T>::may_hold) {
      if (row_.is_held()) return HeldReduction<T>(group_, row_).run();
    }
    for (int j = 0; j < n_; ++j) {
      Column column{};
      step([&] { column = multiply(j); });
      step([&] { update(j, column); });
    }
    for (int j = n_ - 2; j >= -1; --j) step([&] { extend_basis(j); });
    step([&] { transpose(); });
  }

  /// Every row finds the reflector of column j for itself, from row j, in the pass that multiplies by it.
  [[nodiscard]] VERLA_DEVICE Column multiply(int j) const {
    if (i_ < j) return {};
    T dot{};
    R squares = 0;
    in_bursts(
        j + 2, n_, [&](int k) { return Pair<T>{row_[k], conjugate(row_.at(j, k))}; },
        [&](int /*k*/, const Pair<T>& pair) {
          dot = add_product(dot, pair.first, pair.second);
          squares += squared_modulus(pair.second);
        });
    const Reflector<T> reflector = make_reflector(j + 1 < n_ ? conjugate(row_.at(j, j + 1)) : T{}, squares);
    if (i_ == j) {
      row_.entries[j] = {real_part(row_[j]), reflector.beta};
      return {reflector.tau, {}, {}};
    }
    const T v = i_ == j + 1 ? make_scalar<T>(1) : reflector.tail_factor * conjugate(row_.at(j, i_));
    const T p = reflector.tau * add_product(row_[j + 1], reflector.tail_factor, dot);
    row_.template notes_as<Pair<T>>()[i_] = {v, p};
    return {reflector.tau, v, p};
  }

  /// A −= v·pᴴ + (p − Re(τ̄·vᴴ·p)·v)·vᴴ. Row j becomes the reflector, with τ on the diagonal.
  VERLA_DEVICE void update(int j, const Column& own) const {
    if (i_ < j) return;
    row_.at(j, i_) = i_ == j ? own.tau : own.v;
    if (i_ == j) return;
    const Pair<T>* const others = row_.template notes_as<Pair<T>>();
    T form{};
    in_bursts(
        j + 1, n_, [&](int k) { return others[k]; },
        [&](int /*k*/, const Pair<T>& other) { form = add_product(form, conjugate(other.first), other.second); });
    const T w = own.p - real_part(conjugate(own.tau) * form) * own.v;
    in_bursts(
        j + 1, n_, [&](int k) { return Pair<T, Pair<T>>{row_[k], others[k]}; },
        [&](int k, const Pair<T, Pair<T>>& loaded) {
          const auto [v, p] = loaded.second;
          row_[k] = add_product(add_product(loaded.first, -own.v, conjugate(p)), -w, conjugate(v));
        });
  }

  /// Q = Hⱼ·Q, where this thread's row holds column i of Q. So far Q differs from I only beyond row and column j + 1,
  /// which is why it can take the place of the later reflectors. Step −1 has no reflector, and completes the border.
  VERLA_DEVICE void extend_basis(int j) const {
    if (i_ <= j) return;
    const T tau = j < 0 ? T{} : row_.at(j, j);
    const bool fresh = i_ == j + 1;
    const auto load = [&](int k) { return Pair<T>{fresh ? T{} : row_[k], j < 0 ? T{} : row_.at(j, k)}; };
    T dot = make_scalar<T>(fresh ? 1 : 0);
    in_bursts(j + 2, n_, load,
              [&](int /*k*/, const Pair<T>& pair) { dot = add_product(dot, conjugate(pair.second), pair.first); });
    const T shift = -(tau * dot);
    row_[j + 1] = make_scalar<T>(fresh ? 1 : 0) + shift;
    in_bursts(j + 2, n_, load,
              [&](int k, const Pair<T>& pair) { row_[k] = add_product(pair.first, shift, pair.second); });
  }

  VERLA_DEVICE void transpose() const {
    in_bursts(
        1, row_.partners(), [&](int s) { return Pair<T>{row_[row_.partner(s)], row_.at(row_.partner(s), i_)}; },
        [&](int s, const Pair<T>& pair) {
          row_[row_.partner(s)] = pair.second;
          row_.at(row_.partner(s), i_) = pair.first;
        });
  }

  [[nodiscard]] VERLA_DEVICE int rank_of_own() const {
    const R own_value = row_.entries[i_].first;
    int rank = 0;
    in_bursts(
        0, n_, [&](int k) { return row_.entries[k].first; },
        [&](int k, R value) { rank += precedes(value, k, own_value, i_) ? 1 : 0; });
    return rank;
  }

  /// This row's share of ‖A‖², ‖V·Λ·Vᴴ − A‖² and ‖V·Vᴴ − I‖², exactly, with A read afresh. All three are Hermitian.
  VERLA_DEVICE void measure(int rank) const {
    constexpr int block = sizeof(T) == 4 ? 6 : sizeof(T) == 8 ? 4 : 2;
    Finding found{0, 0, 0, rank};
    const Scaling<R> scaling(survey_.largest);
    for (int first = 0; job_.check && first < row_.partners(); first += block) {
      int partners[block];
      MirroredEntry<T> given[block];
      T rebuilt[block] = {};
      T overlap[block] = {};
      VERLA_UNROLL
      for (int s = 0; s < block; ++s) {
        partners[s] = row_.partner(lesser(first + s, n_ - 1));
        given[s] = MirroredEntry<T>::of(input(), greater(i_, partners[s]), lesser(i_, partners[s]));
      }
      for (int k = 0; k < n_; ++k) {
        const T own = row_[k];
        const T weighted = row_.entries[k].first * own;
        VERLA_UNROLL
        for (int s = 0; s < block; ++s) {
          const T other = conjugate(row_.at(partners[s], k));
          rebuilt[s] = add_product(rebuilt[s], weighted, other);
          overlap[s] = add_product(overlap[s], own, other);
        }
      }
      VERLA_UNROLL
      for (int s = 0; s < block; ++s) {
        if (first + s >= row_.partners()) continue;
        const bool diagonal = first + s == 0;
        const R times = diagonal ? 1 : 2;
        const T expected = conjugate_if(i_ < partners[s], given[s].scaled(job_.input.triangle, diagonal, scaling));
        found.matrix += times * squared_modulus(expected);
        found.residual += times * squared_modulus(rebuilt[s] - expected);
        found.orthogonality += times * squared_modulus(overlap[s] - make_scalar<T>(diagonal ? 1 : 0));
      }
    }
    row_.template notes_as<Finding>()[i_] = found;
  }

  /// Every row comes to the same report. The eigenvalues of an arranged matrix are written already.
  VERLA_DEVICE void conclude() {
    const Finding* const findings = row_.template notes_as<Finding>();
    const Scaling<R> scaling(survey_.largest);
    Measurement<R> measured{0, 0, 0, static_cast<R>(n_), 1, 0};
    R largest = 0;
    for (int k = 0; k < n_; ++k) {
      measured.matrix += findings[k].matrix;
      measured.residual += findings[k].residual;
      measured.orthogonality += findings[k].orthogonality;
      largest = greater_magnitude(largest, magnitude(row_.entries[k].first));
      if (!splits(row_.entries[k].second)) survey_.unconverged = 1;
    }
    const bool in_range = is_finite(scaling.undo(largest));
    const Report report = job_.check ? judge(survey_, measured, n_, n_, in_range) : judge_unmeasured(survey_, in_range);
    const bool good = succeeded(report.status);
    if (i_ == 0) job_.reports[row_.member] = report;
    if (!good || !is_arranged()) {
      job_.values.member(row_.member)[findings[i_].rank] =
          good ? scaling.undo(row_.entries[i_].first) : not_a_number<R>();
    }

    if (job_.vectors.data == nullptr) return;
    const MatrixView<T> out = job_.vectors.member(row_.member);
    const bool by_rows = out.col_stride == 1;  // neighbouring threads write neighbouring addresses
    in_bursts(
        0, n_, [&](int j) { return Pair<T, int>{by_rows ? row_.at(j, i_) : row_[j], findings[by_rows ? i_ : j].rank}; },
        [&](int j, const Pair<T, int>& entry) {
          out(by_rows ? j : i_, entry.second) = good ? entry.first : not_a_number<T>();
        });
  }

  const Group& group_;
  const SharedRow<T>& row_;
  const SolveSmall<T>& job_;
  const RowPlan<T>& plan_;
  int n_;
  int i_;
  Survey<R> survey_{};
};

/// For a kernel of SmallSolves.
template <class T>
struct SmallSolveGroup {
  static constexpr int threads = RowPlan<T>::most_threads;
  /// The chain of rotations leaves a group waiting most of the time, which only other groups can fill.
  static constexpr int resident_groups = sizeof(T) <= 8 ? 4 : 3;

  RowPlan<T> plan;

  SmallSolveGroup(const Tuning& tuning, Index n, Index count) : plan(tuning, n, count) {
    // Jacobi's method has no long chain, but more work, and the more the wider the type. So it is for an idle GPU.
    const bool idle = plan.members == 1 && plan.count * 24 * Index{sizeof(T)} <= tuning.busy_threads;
    plan.spare = idle && min_jacobi_order <= n && n <= max_jacobi_order;
  }
};

}  // namespace verla::detail::gpu
