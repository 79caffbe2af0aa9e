// The triangular factor of a block of reflectors.
#include <algorithm>
#include <array>

#include "backends/cpu/processor.hpp"
#include "blas/cpu/simd.hpp"
#include "householder/jobs.hpp"

namespace verla::detail::cpu {
namespace {

/// Columns of t that are multiplied at once, without the zeros below them.
constexpr Index step_width = 16;

/// t has a row stride of 1.
template <class T>
void form_triangular_factor(const Processor& cpu, const FormTriangularFactor<T>& job) {
  const Index order = job.t.rows;
  cpu.threads.for_each(job.t.count, cost(order, order, order) / 32, [&](Index b) {
    const auto gram = job.gram.member(b);
    const auto t = job.t.member(b);
    std::array<T, max_reflector_block> factors;
    for (Index j = 0; j < order; ++j) {
      const T tau = job.tau.member(b)[j];
      for (Index k = 0; k < j; ++k) factors[k] = -tau * gram(k, j);
      std::fill_n(&t(0, j), order, T{});
      for (Index k = 0; k < j; k += step_width) {
        const Index end = lesser(j, k + step_width);
        cpu.kernels<BlasKernels<T>>().add_product({&t(0, k), end, end - k, t.col_stride}, &factors[k], &t(0, j));
      }
      t(j, j) = tau;
    }
  });
}

}  // namespace

void provide_triangular_factor(Stream& stream) {
  for_each_scalar([&]<class T>() { provide<FormTriangularFactor<T>, form_triangular_factor<T>>(stream); });
}

}  // namespace verla::detail::cpu
