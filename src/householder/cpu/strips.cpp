// Takes narrow strips of columns through a block of reflectors, each while it is in the L1 cache. Strips are dealt in
// turn from the right, so a thread meets the same columns at every step of a factorization, and has them in its cache.
#include "householder/strips.hpp"

#include <array>

#include "backends/cpu/memory_pool.hpp"
#include "backends/cpu/processor.hpp"
#include "backends/cpu/tiles.hpp"
#include "blas/cpu/simd.hpp"

namespace verla::detail::cpu {
namespace {

/// A left factor, packed in slabs of the product's depth.
template <class T>
class PackedFactor {
 public:
  using R = Real<T>;

  PackedFactor(const Processor& cpu, const Operand<T>& a)
      : cpu_(cpu), kernels_(cpu.kernels<ProductKernels<R>>()), a_(a) {}

  /// In real numbers.
  [[nodiscard]] Index size() const { return offset(a_.view.cols); }

  /// Returns the end of the memory that it takes.
  R* pack(Real<T> factor, R* memory) {
    packed_ = memory;
    for (Index k = 0; k < a_.view.cols; k += depth()) {
      cpu_.kernels<BlasKernels<T>>().pack({a_.view.columns(k, lesser(depth(), a_.view.cols - k)), a_.conjugated},
                                          make_scalar<T>(factor), false, packed_ + offset(k));
    }
    return memory + size();
  }

  /// c = a·b, or c += a·b. It fetches the strip of b at `next`, unless that is null.
  void multiply(MatrixView<const T> b, MatrixView<T> c, bool accumulate, const T* next = nullptr) const {
    for (Index k = 0; k < b.rows; k += depth()) {
      kernels_.multiply_strip(packed_ + offset(k), as_real(b.block(k, 0, lesser(depth(), b.rows - k), b.cols)),
                              as_real(c), accumulate || k > 0,
                              {next != nullptr ? reinterpret_cast<const R*>(next + k) : nullptr});
    }
  }

 private:
  [[nodiscard]] Index depth() const { return kernels_.shape.block_depth / parts<T>; }

  [[nodiscard]] Index offset(Index col) const {
    const Index tile_rows = kernels_.shape.tile_rows;
    return divide_up(a_.view.rows * parts<T>, tile_rows) * tile_rows * col * parts<T>;
  }

  const Processor& cpu_;
  const ProductKernels<R>& kernels_;
  Operand<T> a_;
  R* packed_ = nullptr;
};

template <class T>
void reflect_strips(const Processor& cpu, const ReflectStrips<T>& job) {
  using R = Real<T>;
  const MatrixView<T>& c = job.c;
  const Index width = cpu.kernels<ProductKernels<R>>().shape.tile_cols;
  const Index strips = divide_up(c.cols, width);
  const int threads = cpu.threads.worthwhile(cost(c.rows, c.cols, job.v.cols, parts<T>, sizeof(T)) / 32);
  run_in_parallel(static_cast<int>(lesser<Index>(threads, strips)), [&](int share, int shares) {
    PackedFactor<T> project(cpu, adjoint(job.v));
    PackedFactor<T> weigh(cpu, job.adjoint ? adjoint(job.t) : plain(job.t));
    PackedFactor<T> subtract(cpu, plain(job.v));
    const Index reals = project.size() + weigh.size() + subtract.size() + 2 * job.v.cols * width * parts<T>;
    R* const memory = static_cast<R*>(thread_buffer<Use::left>(reals * Index{sizeof(R)}));
    T* const small = reinterpret_cast<T*>(subtract.pack(-1, weigh.pack(1, project.pack(1, memory))));
    for (Index end = c.cols - share * width; end > 0; end -= shares * width) {
      checkpoint();
      const MatrixView<T> strip = c.columns(greater<Index>(end - width, 0), lesser(width, end));
      const MatrixView<T> projection = column_major(small, job.v.cols, strip.cols);
      const MatrixView<T> multiples = column_major(small + job.v.cols * width, job.v.cols, strip.cols);
      const Index next = end - (shares + 1) * width;
      project.multiply(strip, projection, false, next >= 0 ? &c(0, next) : nullptr);
      weigh.multiply(projection, multiples, false);
      subtract.multiply(multiples, strip, true);
    }
  });
}

}  // namespace

void provide_strips(Stream& stream) {
  for_each_scalar([&]<class T>() { provide<ReflectStrips<T>, reflect_strips<T>>(stream); });
}

}  // namespace verla::detail::cpu
