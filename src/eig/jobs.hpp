// The jobs for large matrices that one crew does for each: a CPU thread, or a group of any size.
#pragma once

#include "check/conclusion_tasks.hpp"
#include "eig/defects.hpp"
#include "eig/state.hpp"
#include "eig/tuning.hpp"

namespace verla::detail {

/// Starts an attempt.
template <class T>
struct BalanceMatrix {
  EigState<T> state;
  MatrixView<const T> a;
  Balancing kind;
  bool is_second;

  [[nodiscard]] TaskGrid grid() const { return {1, a.count, a.rows * a.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index /*item*/) const {
    if (is_second && state.skips(b)) return;
    const Scales scales = Balancer<T>(a.member(b), state.frame(b), state.counts + 2 * b * a.rows).run(crew, kind);
    if (crew.lane() == 0) state.progress[b] = {scales, scales.is_finite, 0};
  }
};

/// Takes H to its Schur form by eig/multishift.hpp, and multiplies Q by the same similarity.
template <class T>
struct IterateToSchur {
  EigState<T> state;
  QrWindows sizes;
  MatrixView<T> unitary;           ///< Of a window.
  VectorView<std::uint64_t> mail;  ///< For a GPU's groups: three words for each.
};

/// Ends an attempt: writes the values and the report, unless the matrix is to have a second one.
template <class T>
struct ConcludeEig {
  using R = Real<T>;

  EigCall<T> call;
  EigState<T> state;
  const Report* forms;               ///< Of the Hessenberg or Schur form alone.
  MatrixView<const R> norm_squares;  ///< Of the caller's matrix, for eigenvectors.
  Report* reports;
  bool is_second;

  [[nodiscard]] TaskGrid grid() const { return {1, call.a.count, call.a.rows}; }

  template <class Crew>
  VERLA_INLINE void run(const Crew& crew, Index b, Index /*item*/) const {
    if (is_second && state.skips(b)) return;
    const int n = state.size();
    const EigProgress progress = state.progress[b];
    Findings<R> findings;
    if (call.goal != EigGoal::hessenberg) findings.converged = progress.has_form != 0;
    if (call.goal != EigGoal::hessenberg && findings.converged) deliver_values(crew, b, findings);
    if (call.goal == EigGoal::eigenvectors && findings.converged) judge_vectors(crew, b, findings);
    const bool is_spoiled = !is_second && findings.is_spoiled(progress.scales, n);
    crew.sync();
    if (crew.lane() != 0) return;
    reports[b] = is_spoiled ? Report{} : findings.report(call, forms[b]);
    state.progress[b].is_active = is_spoiled ? 1 : 0;
  }

 private:
  template <class Crew>
  VERLA_INLINE void deliver_values(const Crew& crew, Index b, Findings<R>& findings) const {
    const int n = state.size();
    const ByColumns<T, Index> t = square_of(state.t, b);
    const bool has_form = call.goal != EigGoal::eigenvectors;
    int faults = 0;
    each(crew, 0, n, [&](int k) {
      const auto value = times_power_of_two(has_form ? eigenvalue_at(t, n, k) : state.values_of(b)[k],
                                            state.progress[b].scales.balanced);
      call.values.member(b)[k] = value;
      faults = greater(faults, has_form && starts_pair(t, n, k) && starts_pair(t, n, k + 1) ? 2
                               : is_finite(value)                                           ? 0
                                                                                            : 1);
    });
    faults = crew_greatest(crew, faults);
    findings.in_range = faults == 0;
    findings.converged = faults < 2;
  }

  template <class Crew>
  VERLA_INLINE void judge_vectors(const Crew& crew, Index b, Findings<R>& findings) const {
    using State = EigState<T>;
    const int n = state.size();
    const auto total_of = [&](const R* squares) { return long_sum(crew, 0, n, [&](int k) { return squares[k]; }); };
    R residual = magnitude(total_of(state.figure(b, State::right_residual)));
    if (call.needs_left())
      residual = greater_magnitude(residual, magnitude(total_of(state.figure(b, State::left_residual))));
    const R norm = long_sum(crew, 0, n, [&](int j) { return column_total(norm_squares, b, j); });
    findings.vector_residual = residual == 0 ? 0 : magnitude(std::sqrt(residual / norm));
    const Separation<T, ByColumns<T, Index>> separation{call.a.member(b), state.solution(b, call.goal),
                                                        state.figure(b, State::overlap), state.figure(b, State::noise)};
    separation.judge(crew, findings);
  }
};

}  // namespace verla::detail
