// Steps 2 and 3 of lstsq/driver.cpp, for any matrix, written once for two kinds of runner: StreamRunner queues each
// step for a batch, and the warp of lstsq/gpu/finish.cpp takes them all for one matrix. A runner has:
//
//   run(job), take(start, all_steps)
//   may_have(test)                         false only if no member passes test(member)
//   knows_rank()                           whether there is one member, and its rank can be read
//   substitute(triangle, a, b)             as solve_triangular
//   apply_q(packed, tau, c)
//   multiply(a, x, y, subtract), multiply_adjoint(a, x, y), scale_and_measure(fit, surveys, to, squares)
//                                          for the check
#pragma once

#include "householder/pivoting.hpp"
#include "lstsq/elimination_tasks.hpp"
#include "lstsq/rank_tasks.hpp"
#include "lstsq/solution_tasks.hpp"
#include "runtime/jobs.hpp"
#include "verla/operand.hpp"

namespace verla::detail {

template <class T>
using EliminateAll = AllSteps<ChooseColumn<T>, EliminateColumn<T>>;

/// What all steps share beside the Fit, with k = min(m, n).
template <class T>
struct FitSystem {
  MatrixView<T> triangle;   ///< k×k
  MatrixView<T> work;       ///< k×n, and to its right in memory
  MatrixView<T> solutions;  ///< k×(sides + 1), where the blocked route leaves its own and its weak witness.

  template <class Memory>
  VERLA_INLINE FitSystem(Memory& memory, const FitCall<T>& call)
      : triangle(memory.template matrices<T>(call.most_rank(), call.most_rank(), call.a.count)),
        work(memory.template matrices<T>(call.most_rank(), call.a.cols + call.b.cols + 1, call.a.count)),
        solutions(work.columns(call.a.cols, call.b.cols + 1)) {
    work.cols = call.a.cols;
  }
};

/// Step 2.
template <class T>
class PivotedAttempt {
 public:
  template <class Memory>
  VERLA_INLINE PivotedAttempt(Memory& memory, const FitCall<T>& call)
      : levels_(memory.template matrices<NoiseLevel>(call.a.rows, call.a.cols, call.a.count)),
        priorities_(memory.template vectors<Real<T>>(call.a.cols, call.a.count)),
        reflectors_(memory.template array<PendingReflector<T>>(call.a.count)),
        left_(memory.template vectors<T>(call.most_rank(), call.a.count)),
        right_(memory.template vectors<T>(call.most_rank(), call.a.count)) {}

  /// For every route, it leaves the basic solutions and the witnesses in fit.solution.
  template <class Runner>
  VERLA_INLINE void run(Runner& runner, const Fit<T>& fit, const FitSystem<T>& system) const {
    for (int attempt = 0; attempt < 2; ++attempt) {
      const bool trial = attempt == 0;
      const Elimination<T> state{
          fit, trial ? Route::weighted : Route::pivoted, levels_, system.work, priorities_, reflectors_};
      const bool needed = runner.may_have([&](Index b) { return fit.routes[b] == state.route; });
      if (trial && !needed) continue;
      if (needed) {
        runner.take(StartElimination<T>{state}, EliminateAll<T>{state, system.work.rows});
        if (!trial) runner.run(RevealRank<T>{fit, left_, right_});
      }
      runner.run(SubstituteBack<T>{fit, system.solutions, trial});
      if (trial) runner.run(JudgeWeights<T>{fit, right_});
    }
  }

 private:
  MatrixView<NoiseLevel> levels_;
  VectorView<Real<T>> priorities_;
  PendingReflector<T>* reflectors_;
  VectorView<T> left_;
  VectorView<T> right_;
};

/// Step 3.
template <class T>
class ShortestSolution {
 public:
  template <class Memory>
  VERLA_INLINE ShortestSolution(Memory& memory, const FitCall<T>& call)
      : solution_(memory.template matrices<T>(call.a.cols, call.b.cols, call.a.count)),
        pivoting_(carve_pivoting<T>(memory, call.most_rank(), call.a.count)) {
    const Index k = call.most_rank();
    const Index count = call.a.count;
    pivoting_.a = memory.template matrices<T>(call.a.cols, k, count);
    pivoting_.tau = memory.template vectors<T>(k, count);
    pivoting_.columns = memory.template vectors<Index>(k, count);
    pivoting_.column_largest = memory.template vectors<Real<T>>(k, count);
    pivoting_.rows = memory.template vectors<Index>(call.a.cols, count);
  }

  /// For every route, it writes x.
  template <class Runner>
  VERLA_INLINE void run(Runner& runner, const Fit<T>& fit, const FitSystem<T>& system, MatrixView<T> x,
                        Survey<Real<T>>* outputs) const {
    if (runner.may_have([&](Index b) { return fit.rank(b) < fit.cols(); })) shorten(runner, fit, system);
    runner.run(StoreSolution<T>{fit, solution_, pivoting_.rows, x, outputs});
  }

 private:
  template <class Runner>
  VERLA_INLINE void shorten(Runner& runner, const Fit<T>& fit, const FitSystem<T>& system) const {
    const bool is_known = runner.knows_rank();
    const Index k = is_known ? greater<Index>(fit.rank(0), lesser<Index>(system.work.rows, 1)) : system.work.rows;
    const MatrixView<T> triangle = system.triangle.block(0, 0, k, k);
    const MatrixView<T> g = system.work.block(0, 0, k, fit.cols());
    const MatrixView<T> targets = system.solutions.block(0, 0, k, fit.sides());
    Pivoting<T> state = pivoting_;
    state.a.cols = state.tau.size = state.columns.size = state.column_largest.size = k;
    state.steps = {fit.ranks, fit.cols()};
    runner.run(copy_masked<T>(triangle, {fit.ab, state.steps, Mask::triangle, true}));
    runner.run(copy_masked<T>(g, {fit.ab, state.steps, Mask::dependent, true}));
    runner.substitute(Triangle::upper, Operand<T>{triangle}, is_known ? g.columns(k, g.cols - k) : g);

    runner.run(FormConstraints<T>{g.transposed(), {}, state.a, {fit}});
    runner.run(StartShortening<T>{fit, targets, state.column_largest});
    runner.take(StartPivoting<T>{state}, PivotAll<T>{state, state.tau.size});
    runner.run(copy_masked<T>(triangle, {state.a, state.steps, Mask::triangle}));
    runner.run(GatherRows<T>{solution_, {targets, state.columns, state.steps}});
    runner.substitute(Triangle::lower, Operand<T>{triangle.transposed(), is_complex<T>},
                      solution_.block(0, 0, triangle.rows, solution_.cols));
    runner.apply_q(state.a, state.tau, solution_);
  }

  MatrixView<T> solution_;  // its rows are in the order of pivoting_.rows
  Pivoting<T> pivoting_;
};

}  // namespace verla::detail
