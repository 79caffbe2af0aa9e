#include "backends/tasks.hpp"
#include "cholesky/scales.hpp"

namespace verla::detail {

void provide_cholesky_scale_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() {
    runner.provide<Tabulate<Real<T>, RowScale<T>>, Transcribe<T, ScaledLowerTriangle<T>>,
                   Transcribe<T, UnscaledFactor<T>>>();
  });
}

}  // namespace verla::detail
