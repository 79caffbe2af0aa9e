#include "householder/pivot_tasks.hpp"

#include "backends/tasks.hpp"

namespace verla::detail {

void provide_pivot_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() { runner.provide<StartPivoting<T>, ChoosePivot<T>, ApplyPivot<T>, GatherRows<T>>(); });
}

}  // namespace verla::detail
