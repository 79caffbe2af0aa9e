#include "backends/tasks.hpp"
#include "blas/hermitian_products.hpp"

namespace verla::detail {

void provide_hermitian_tasks(TaskRunner runner) {
  for_each_scalar([&]<class T>() { runner.provide<Tabulate<T, DiagonalBlocksProduct<T>>>(); });
}

}  // namespace verla::detail
