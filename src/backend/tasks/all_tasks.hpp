// The list of the jobs that are written once, for a back end to register.
#pragma once

#include "backend/tasks/band_tasks.hpp"
#include "backend/tasks/column_tasks.hpp"
#include "backend/tasks/conclusion_tasks.hpp"
#include "backend/tasks/fit_conclusion_tasks.hpp"
#include "backend/tasks/fit_pivot_tasks.hpp"
#include "backend/tasks/fit_rank_tasks.hpp"
#include "backend/tasks/fit_route_tasks.hpp"
#include "backend/tasks/grading_tasks.hpp"
#include "backend/tasks/least_squares_tasks.hpp"

namespace verla::detail {

/// Calls `visit.template operator()<Job>()` for each of them.
template <class Visitor>
void for_each_task_job(Visitor visit) {
  const auto visit_all = [&]<class... Jobs>() { (visit.template operator()<Jobs>(), ...); };
  for_each_scalar([&]<class T>() {
    visit_all.template operator()<SurveyColumns<T>, ScaleColumns<T>, UnscaleColumns<T>, SumSquares<T>, SumMembers<T>,
                                  MoveAboveBlocks<T>, FillDiagonal<T>, Unpack<T>, StartPivoting<T>, ChoosePivot<T>,
                                  ApplyPivot<T>, GatherRows<T>, ConcludeFactors<T>, ExtractBand<T>>();
    visit_all.template
    operator()<WeighRows<T>, SumDrowned<T>, ChooseRoute<T>, StartElimination<T>, ChooseColumn<T>, EliminateColumn<T>,
               JudgeWeights<T>, RevealRank<T>, SubstituteBack<T>, CopyMasked<T>, FormConstraints<T>, StartShortening<T>,
               StoreSolution<T>, MeasureRuns<T>, PrepareOperands<T>, ShiftSides<T>, HearWitnesses<T>, MeasureExcess<T>,
               ConcludeLeastSquares<T>>();
  });
  for_each_scalar([&]<class T>() {
    visit_all.template operator()<FindGrading<T>, MeasureRows<T>, JudgeRows<T>, ArrangeRows<T>, LoadArranged<T>,
                                  PermuteRows<T>, SumFewMembers<T>>();
  });
  visit_all.template operator()<ScaleBack<float>, ScaleBack<double>>();
}

}  // namespace verla::detail
