#include "tridiagonal/band_tasks.hpp"

#include "backends/tasks.hpp"

namespace verla::detail {

void provide_band_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() { runner.provide<PairFactors<T>, ExtractBand<T>>(); });
}

}  // namespace verla::detail
