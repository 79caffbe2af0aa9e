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
template <class... Jobs, class Visitor>
void for_each_job(Visitor visit) {
  (visit.template operator()<Jobs>(), ...);
}

/// Those of least squares take longest to compile, so a GPU gives each type of them a file.
template <class T, class Visitor>
void for_each_fit_job(Visitor visit) {
  for_each_job<WeighRows<T>, SumDrowned<T>, ChooseRoute<T>, StartElimination<T>, ChooseColumn<T>, EliminateColumn<T>,
               JudgeWeights<T>, RevealRank<T>, SubstituteBack<T>, CopyMasked<T>, FormConstraints<T>, StartShortening<T>,
               StoreSolution<T>, MeasureRuns<T>, PrepareOperands<T>, ShiftSides<T>, HearWitnesses<T>, MeasureExcess<T>,
               ConcludeLeastSquares<T>>(visit);
}

/// All the others.
template <class Visitor>
void for_each_factoring_job(Visitor visit) {
  for_each_scalar([&]<class T>() {
    for_each_job<SurveyColumns<T>, ScaleColumns<T>, UnscaleColumns<T>, SumSquares<T>, SumMembers<T>, SumFewMembers<T>,
                 MoveAboveBlocks<T>, FillDiagonal<T>, Unpack<T>, StartPivoting<T>, ChoosePivot<T>, ApplyPivot<T>,
                 GatherRows<T>, ConcludeFactors<T>>(visit);
    for_each_job<FindGrading<T>, MeasureRows<T>, JudgeRows<T>, ArrangeRows<T>, LoadArranged<T>, ExtractBand<T>,
                 PermuteRows<T>>(visit);
  });
  for_each_job<ScaleBack<float>, ScaleBack<double>>(visit);
}

}  // namespace verla::detail
