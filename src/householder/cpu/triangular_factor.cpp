// The triangular factor of a block of reflectors.
#include <algorithm>
#include <array>

#include "backends/cpu/processor.hpp"
#include "householder/jobs.hpp"

namespace verla::detail::cpu {
namespace {

template <class T>
void form_triangular_factor(const Processor& cpu, const FormTriangularFactor<T>& job) {
  const Index order = job.t.rows;
  cpu.threads.for_each(job.t.count, cost(order, order, order) / 4, [&](Index b) {
    const auto gram = job.gram.member(b);
    const auto t = job.t.member(b);
    std::array<T, max_reflector_block> column;
    for (Index j = 0; j < order; ++j) {
      const T tau = job.tau.member(b)[j];
      std::fill_n(column.begin(), order, T{});
      for (Index k = 0; k < j; ++k) {
        const T factor = -tau * gram(k, j);
        for (Index i = 0; i <= k; ++i) column[i] = add_product(column[i], t(i, k), factor);
      }
      column[j] = tau;
      for (Index i = 0; i < order; ++i) t(i, j) = column[i];
    }
  });
}

}  // namespace

void provide_triangular_factor(Stream& stream) {
  for_each_scalar([&]<class T>() { provide<FormTriangularFactor<T>, form_triangular_factor<T>>(stream); });
}

}  // namespace verla::detail::cpu
