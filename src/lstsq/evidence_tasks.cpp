#include "lstsq/evidence_tasks.hpp"

#include "backends/tasks.hpp"

namespace verla::detail {

void provide_evidence_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() {
    runner.provide<MeasureRuns<T>, PrepareOperands<T>, ShiftSides<T>, HearWitnesses<T>, MeasureExcess<T>>();
  });
}

}  // namespace verla::detail
