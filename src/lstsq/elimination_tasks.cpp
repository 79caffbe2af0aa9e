#include "lstsq/elimination_tasks.hpp"

#include "backends/tasks.hpp"

namespace verla::detail {

void provide_elimination_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() { runner.provide<StartElimination<T>, ChooseColumn<T>, EliminateColumn<T>>(); });
}

}  // namespace verla::detail
