#include "blas/range_tasks.hpp"

#include "backends/tasks.hpp"

namespace verla::detail {

void provide_range_tasks(TaskRunner runner) { runner.provide<JudgeRange<float>, JudgeRange<double>>(); }

}  // namespace verla::detail
