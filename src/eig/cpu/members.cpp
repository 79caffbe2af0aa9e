// The jobs that one thread does for each matrix.
#include "backends/cpu/tasks.hpp"
#include "eig/jobs.hpp"
#include "eig/panel.hpp"
#include "eig/reorder.hpp"

namespace verla::detail::cpu {

void provide_eig_members(Stream& stream) {
  const TaskRunner runner(stream);
  for_each_scalar(
      [&]<class T>() { runner.provide<BalanceMatrix<T>, ReduceColumn<T>, ReorderSchur<T>, ConcludeEig<T>>(); });
}

}  // namespace verla::detail::cpu
