// What the caller of a general eigensolver gave and wants, and how the solver's results become that.
#pragma once

#include "eig/balance.hpp"
#include "eig/vectors.hpp"
#include "numerics/verdict.hpp"

namespace verla::detail {

enum class EigGoal : std::uint8_t { hessenberg, schur, reordered, eigenvectors };

/// What is not wanted has no columns.
template <class T>
struct EigCall {
  using R = Real<T>;
  using C = ComplexFor<T>;

  EigGoal goal;
  MatrixView<const T> a;
  MatrixView<T> t{};
  MatrixView<T> q{};
  VectorView<C> values{};
  MatrixView<C> right{};
  MatrixView<C> left{};
  VectorView<R> conditions{};
  VectorView<const Index> selected{};
  bool balance = false;
  bool allow_defective = false;

  [[nodiscard]] VERLA_INLINE int order() const { return static_cast<int>(a.rows); }
  [[nodiscard]] VERLA_INLINE bool needs_left() const { return left.cols > 0 || conditions.size > 0; }

  /// A second attempt follows where scaling has spoiled the first.
  [[nodiscard]] VERLA_INLINE Balancing balancing(bool is_second) const {
    if (goal == EigGoal::hessenberg || goal == EigGoal::reordered) return Balancing::none;
    return balance && !is_second ? Balancing::permute_and_scale : Balancing::permute;
  }
};

/// One matrix's results in the balanced frame. For eigenvectors, q holds the right ones and t the left ones.
template <class T, class M>
struct EigSolution {
  using C = ComplexFor<T>;

  Frame frame;
  Scales scales;
  M t;
  M q;
  const C* values;

  [[nodiscard]] VERLA_INLINE C value(int k) const { return times_power_of_two(values[k], scales.balanced); }

  [[nodiscard]] VERLA_INLINE C vector_entry(const M& packed, int i, int k) const {
    const PackedVector place = PackedVector::of<T>(values, frame.size, k);
    const C entry = place.entry(packed, i);
    return {entry.re, k > place.first ? 0 - entry.im : entry.im};
  }

  /// Writes the entries of the caller's matrices that come from (i, j), or NaN.
  VERLA_INLINE void deliver(const EigCall<T>& call, Index b, int i, int j, bool failed) const {
    const int row = frame.row(i);
    if (call.goal != EigGoal::eigenvectors) {
      const int subdiagonals = is_complex<T> && call.goal != EigGoal::hessenberg ? 0 : 1;
      const T entry = i > j + subdiagonals ? T{} : times_power_of_two(t(i, j), scales.balanced);
      call.t.member(b)(i, j) = failed ? not_a_number<T>() : entry;
      call.q.member(b)(row, j) = failed ? not_a_number<T>() : q(i, j);
    }
    if (call.right.cols > 0) call.right.member(b)(row, j) = failed ? not_a_number<C>() : vector_entry(q, i, j);
    if (call.left.cols > 0) call.left.member(b)(row, j) = failed ? not_a_number<C>() : vector_entry(t, i, j);
  }
};

/// What a solve has learned, beside the check of its Hessenberg or Schur form.
template <class R>
struct Findings {
  bool converged = true;
  bool in_range = true;
  bool defective = false;
  R vector_residual = 0;  ///< ‖A·V − V·Λ‖/‖A‖, against the caller's matrix.
  R least_overlap = NAN;

  /// Far enough from the limit that an answer is as good as one without scaling.
  [[nodiscard]] VERLA_INLINE bool is_spoiled(const Scales& scales, int order) const {
    return scales.is_uneven && !(converged && vector_residual <= error_limit<R>(order) / 3);
  }

  template <class T>
  [[nodiscard]] VERLA_INLINE Report report(const EigCall<T>& call, Report form) const {
    if (form.status == Status::non_finite_input) return form;
    if (!converged) return {Status::not_converged, NAN, NAN};
    if (!succeeded(form.status)) return form;
    form.rcond = static_cast<float>(least_overlap);
    if (form.status == Status::ok)
      form.residual = greater_magnitude(form.residual, static_cast<float>(vector_residual));
    if (defective && !call.allow_defective && call.right.cols + call.left.cols > 0) form.status = Status::defective;
    if (!in_range) form.status = Status::out_of_range;
    if (!(vector_residual <= error_limit<R>(call.order()))) form.status = Status::check_failed;
    return form;
  }
};

}  // namespace verla::detail
