// Applies packed reflectors to a few columns, where they lie.
#include "householder/few_columns.hpp"

#include <array>

#include "backends/cpu/processor.hpp"
#include "backends/cpu/tiles.hpp"
#include "blas/cpu/simd.hpp"
#include "householder/cpu/column_kernels.hpp"

namespace verla::detail::cpu {
namespace {

template <class T>
void reflect_few(const Processor& cpu, const ReflectFew<T>& job) {
  cpu.threads.for_each(job.c.count, cost(job.c.rows, job.c.cols, job.tau.size), [&](Index b) {
    const MatrixView<T> c = job.c.member(b);
    for (Index j = job.tau.size - 1; j >= 0; --j) {
      const auto tail = columns_of(job.packed.member(b).block(j + 1, j, c.rows - j - 1, 1));
      SomeColumns<T> below{{}, c.cols};
      for (Index l = 0; l < c.cols; ++l) below.data[l] = &c(j, l) + 1;
      std::array<T, most_reflected_columns> steps;
      cpu.kernels<PivotKernels<T>>().project(tail, below, steps.data());
      for (Index l = 0; l < c.cols; ++l) {
        steps[l] = -(job.tau.member(b)[j] * (c(j, l) + steps[l]));
        c(j, l) += steps[l];
        cpu.kernels<BlasKernels<T>>().add_product(tail, &steps[l], below.data[l]);
      }
    }
  });
}

}  // namespace

void provide_few_columns(Stream& stream) {
  for_each_scalar([&]<class T>() { provide<ReflectFew<T>, reflect_few<T>>(stream); });
}

}  // namespace verla::detail::cpu
