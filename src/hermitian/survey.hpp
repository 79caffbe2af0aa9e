// Surveys the caller's Hermitian matrices: as a whole, and row by row where that says too little.
#pragma once

#include "hermitian/jobs.hpp"
#include "hermitian/row_tasks.hpp"
#include "runtime/scratch.hpp"
#include "runtime/stream.hpp"

namespace verla::detail {

/// Fills the surveys, and for the matrices that are graded, the largest entry of each row.
template <class T>
void survey_input(Stream& stream, const HermitianInput<T>& input, Survey<Real<T>>* surveys,
                  VectorView<Real<T>> row_largest, bool wants_grading = true) {
  stream.zero_bytes(surveys, checked_product({input.view.count, sizeof(*surveys)}));
  stream.run(SurveyHermitian<T>{input, surveys});
  if (!wants_grading && input.triangle != Triangle::both) return;
  stream.run(FindGrading<T>{input, surveys});
  stream.run(MeasureRows<T>{input, surveys, row_largest});
  if (input.triangle == Triangle::both) stream.run(JudgeRows<T>{input, surveys, row_largest});
}

}  // namespace verla::detail
