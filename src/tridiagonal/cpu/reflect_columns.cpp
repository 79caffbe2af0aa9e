// Applies the reflectors of a reduction to a few columns. Each thread takes its own columns through all of them, so
// that the threads meet only once.
#include <array>

#include "backends/cpu/memory_pool.hpp"
#include "backends/cpu/processor.hpp"
#include "backends/cpu/tiles.hpp"
#include "blas/cpu/simd.hpp"
#include "tridiagonal/jobs.hpp"

namespace verla::detail::cpu {
namespace {

/// Every thread needs all inner products among these.
constexpr Index reflectors_at_once = 4;
constexpr Index columns_at_once = 12;

/// Longer columns repay a second thread, however few they are.
constexpr Index unshared_rows = 256;

/// The weight of each reflector follows from its projection and the weights of those that come before it.
template <class T>
void reflect_by_block(const BlasKernels<T>& kernels, MatrixView<const T> v, VectorView<const T> tau, bool adjoint,
                      MatrixView<T> c) {
  std::array<T, reflectors_at_once * reflectors_at_once> gram_entries;
  std::array<T, reflectors_at_once * columns_at_once> weight_entries;
  const MatrixView<T> gram = column_major(gram_entries.data(), v.cols, v.cols);
  const MatrixView<T> weights = column_major(weight_entries.data(), v.cols, c.cols);
  kernels.inner_products(columns_of(v), columns_of(v), columns_of(gram));
  kernels.inner_products(columns_of(v), columns_of<const T>(c), columns_of(weights));
  const auto in_turn = [&](Index turn) { return adjoint ? turn : v.cols - 1 - turn; };
  for (Index turn = 0; turn < v.cols; ++turn) {
    const Index i = in_turn(turn);
    for (Index j = 0; j < c.cols; ++j) {
      for (Index k = 0; k < turn; ++k) weights(i, j) -= gram(i, in_turn(k)) * weights(in_turn(k), j);
      weights(i, j) = conjugate_if(adjoint, tau[i]) * weights(i, j);
    }
  }
  kernels.combine_columns(columns_of(v), columns_of<const T>(weights), columns_of(c), Update::subtract);
}

template <class T>
void reflect_columns(const Processor& cpu, const ReflectColumns<T>& job) {
  const Index rows = job.c.rows - 1;
  if (rows <= 0) return;
  const auto reflect = [&](Index b, Index left, Index cols) {
    const MatrixView<T> c = job.c.member(b).block(1, left, rows, cols);
    const Index stride = spread_stride<T>(rows);
    const AlignedArray<T> memory = aligned_array<T>(stride * cols);
    const MatrixView<T> held{memory.get(), rows, cols, 1, stride};
    copy_matrix(c, held);
    const Index blocks = divide_up(rows, reflectors_at_once);
    for (Index turn = 0; turn < blocks; ++turn) {
      const Index first = reflectors_at_once * (job.adjoint ? turn : blocks - 1 - turn);
      const Index width = lesser(reflectors_at_once, rows - first);
      reflect_by_block(cpu.kernels<BlasKernels<T>>(),
                       job.reflectors.member(b).block(1 + first, first, rows - first, width),
                       job.tau.member(b).slice(first, width), job.adjoint, held.block(first, 0, rows - first, cols));
    }
    copy_matrix(held, c);
  };
  const double cycles = cost(rows, rows, parts<T>, sizeof(T)) / 32;
  const Index shares = greater<Index>(divide_up(job.c.cols, columns_at_once), rows > unshared_rows ? 2 : 1);
  cpu.threads.for_each_run(job.c.count, job.c.cols, divide_up(job.c.cols, shares), cycles, reflect);
}

}  // namespace

void provide_reflect_columns(Stream& stream) {
  for_each_scalar([&]<class T>() { provide<ReflectColumns<T>, reflect_columns<T>>(stream); });
}

}  // namespace verla::detail::cpu
