#include "lstsq/rank_tasks.hpp"

#include "backends/tasks.hpp"

namespace verla::detail {

void provide_rank_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() { runner.provide<JudgeWeights<T>, RevealRank<T>>(); });
}

}  // namespace verla::detail
