#include "lstsq/solution_tasks.hpp"

#include "backends/tasks.hpp"

namespace verla::detail {

void provide_solution_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() {
    runner.provide<SubstituteBack<T>, CopyMasked<T>, FormConstraints<T>, StartShortening<T>, StoreSolution<T>>();
  });
}

}  // namespace verla::detail
