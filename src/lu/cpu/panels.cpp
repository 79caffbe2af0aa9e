// A leaf of the blocked factorization, and the exchanges of rows.
#include <algorithm>

#include "backends/cpu/memory_pool.hpp"
#include "backends/cpu/processor.hpp"
#include "backends/cpu/tiles.hpp"
#include "blas/cpu/simd.hpp"
#include "blas/triangular_solve.hpp"
#include "lu/elimination.hpp"
#include "lu/jobs.hpp"

namespace verla::detail::cpu {
namespace {

/// On a copy that lies by columns. Each takes all its updates at once, in a product with the earlier ones.
template <class T>
void factor_leaf_columns(const BlasKernels<T>& blas, MatrixView<T> leaf, Index first, VectorView<Index> pivots) {
  const Index stride = spread_stride<T>(leaf.rows);
  const MatrixView<T> a{static_cast<T*>(thread_buffer<Use::pass>(stride * leaf.cols * Index{sizeof(T)})), leaf.rows,
                        leaf.cols, 1, stride};
  copy_matrix<T>(leaf, a);
  for (Index j = 0; j < a.cols; ++j) {
    T negated[max_lu_leaf_width<T>];
    for (Index k = 0; k < j; ++k) {
      negated[k] = -a(k, j);
      for (Index i = k + 1; i < j; ++i) a(i, j) = add_product(a(i, j), a(i, k), negated[k]);
    }
    blas.add_product(columns_of<const T>(a.block(j, 0, a.rows - j, j)), negated, &a(j, j));
    const Index chosen = place_of_largest(Alone{}, a.column(j), j);
    pivots[j] = first + chosen;
    for (Index k = 0; k < a.cols; ++k) exchange(a(j, k), a(chosen, k));
    const T pivot = a(j, j);
    if (magnitude(pivot) != 0)
      std::for_each(&a(j, j) + 1, &a(0, j) + a.rows, [=](T& x) { x = bounded_quotient(x, pivot); });
  }
  copy_matrix<T>(a, leaf);
}

template <class T>
void factor_lu_leaf(const Processor& cpu, const FactorLuLeaf<T>& job) {
  cpu.threads.for_each(job.a.count, cost(job.a.rows, job.a.cols, 8), [&](Index b) {
    factor_leaf_columns(cpu.kernels<BlasKernels<T>>(), job.a.member(b), job.first, job.pivots.member(b));
  });
}

template <class T>
void exchange_rows(Stream& stream, const ExchangeRows<T>& job) {
  constexpr Index run = 4096 / sizeof(T);
  const Index later = job.passed_from + job.passed;
  for (const MatrixView<T>& part : {job.a.columns(0, job.passed_from), job.a.columns(later, job.a.cols - later)}) {
    processor_of(stream).threads.for_each_run(part.count, part.cols, run, cost(job.pivots.size, 2),
                                              [&](Index b, Index left, Index width) {
                                                const MatrixView<T> a = part.member(b).columns(left, width);
                                                for (Index k = 0; k < job.pivots.size; ++k) {
                                                  const Index other = job.pivots.member(b)[k] - job.first;
                                                  if (other > k)
                                                    std::swap_ranges(&a(k, 0), &a(k, 0) + width, &a(other, 0));
                                                }
                                              });
  }
  if (!job.solves) return;
  solve_triangular<T>(stream, Triangle::lower, plain(job.a.block(0, job.passed_from, job.passed, job.passed)), true,
                      job.a.block(0, later, job.passed, job.a.cols - later));
}

}  // namespace

void provide_lu_panels(Stream& stream) {
  for_each_scalar([&]<class T>() {
    provide<FactorLuLeaf<T>, factor_lu_leaf<T>>(stream);
    stream.provide(exchange_rows<T>);
  });
}

}  // namespace verla::detail::cpu
