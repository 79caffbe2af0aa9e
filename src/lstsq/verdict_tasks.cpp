#include "lstsq/verdict_tasks.hpp"

#include "backends/tasks.hpp"

namespace verla::detail {

void provide_verdict_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() { runner.provide<ConcludeLeastSquares<T>>(); });
}

}  // namespace verla::detail
