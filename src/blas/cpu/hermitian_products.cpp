#include "blas/hermitian_products.hpp"

#include "backends/cpu/tasks.hpp"

namespace verla::detail::cpu {

void provide_hermitian_products(Stream& stream) {
  for_each_scalar([&]<class T>() {
    // The CPU's product skips the upper triangle by itself.
    stream.provide<HermitianUpdate<T>>([](Stream& self, const HermitianUpdate<T>& job) {
      if (job.c.empty()) return;
      self.run(
          Multiply<T>{plain(job.a), adjoint(job.b.block(0, 0, job.c.cols, job.b.cols)), job.c, job.alpha, 1, true});
    });
    stream.provide(multiply_by_blocks<T>);
    TaskRunner(stream).provide<Tabulate<T, DiagonalBlocksProduct<T>>>();
  });
}

}  // namespace verla::detail::cpu
