// From a request of the LU family to the route that solves it.
#pragma once

#include "lu/jobs.hpp"
#include "lu/small.hpp"
#include "routine/pieces.hpp"

namespace verla::detail {

/// A Solver has call_of(request), and is a solver of pieces for what is too large to be fused.
template <class Solver, class T>
void route_lu(Scratch& scratch, const Context& context, const Request& request) {
  LuCall<T> call = Solver::call_of(request);
  const MatrixView<const T>& a = call.a.view;
  if (!a.empty() && greater(greater(a.rows, a.cols), call.x.cols) > context.tuning.of<LuTuning>().fused_order) {
    Split split = Split::by(context.tuning, call.x.cols > a.cols ? request["x"] : request.operands[0]);
    if (call.solves()) split.piece_bytes = lesser(context.tuning.piece_bytes, 2 * split.piece_bytes);
    return solve_in_pieces<Solver>(scratch, context, request, split);
  }
  if (context.stream == nullptr) return;
  call.reports = context.reports;
  context.stream->begin_stage("fused solve");
  const bool ordinary = call.a.structure == Structure::general && a.rows == a.cols && a.rows > 1;
  if (ordinary) context.stream->run(SolveOrdinaryLu<T>{call});
  if (!ordinary || call.goal != Goal::factors || a.rows > order_without_growth)
    context.stream->run(FinishSmallLu<T>{call});
}

/// With the goal and the input that every routine has.
template <class T>
LuCall<T> lu_call(Goal goal, const Request& request) {
  return {goal, {request.operands[0].as<const T>()}, {}, {}, {}, {}, Form::plain, 0, request.check, nullptr};
}

}  // namespace verla::detail
