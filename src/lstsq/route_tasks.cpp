#include "lstsq/route_tasks.hpp"

#include "backends/tasks.hpp"

namespace verla::detail {

void provide_route_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() {
    runner.provide<WeighRows<T>, SumDrowned<T>, WriteTargets<T>, MeasureShares<T>, ChooseRoute<T>>();
  });
}

}  // namespace verla::detail
