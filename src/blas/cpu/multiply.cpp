// The matrix product: the loops around the kernels of simd/matrix_product.hpp, after Goto's and BLIS's scheme.
//
// Threads take separate regions of c and pack for themselves, so they never wait for each other. The inner dimension
// is cut by its size alone, and never divided among threads.
#include <array>
#include <cmath>

#include "backends/cpu/memory_pool.hpp"
#include "backends/cpu/processor.hpp"
#include "backends/cpu/tiles.hpp"
#include "blas/cpu/simd.hpp"
#include "blas/jobs.hpp"

namespace verla::detail::cpu {
namespace {

/// Columns of b that one packed block of a meets: with block_depth rows they take 4 MiB of the last-level cache.
constexpr Index block_cols = 2016;

/// The side of the blocks in which a c with no unit stride is computed apart.
constexpr Index staging_order = 192;

/// Products with no more columns than this may go without packing, a run of rows at a time.
constexpr Index narrow_cols = 32;
constexpr Index narrow_depth = 64;

/// Real multiply-adds in a cycle, roughly.
constexpr double products_per_cycle = 8;

/// Regions of a triangle differ in size, so threads need several each to end together.
constexpr int triangle_regions_per_thread = 4;

template <Use Purpose, class T>
MatrixView<T> thread_matrix(Index rows, Index cols) {
  return column_major(static_cast<T*>(thread_buffer<Purpose>(rows * cols * static_cast<Index>(sizeof(T)))), rows, cols);
}

Index round_up(Index size, Index unit) { return divide_up(size, unit) * unit; }

/// The length, a multiple of `unit`, that cuts `size` into the fewest nearly equal parts of at most `limit`.
Index even_step(Index size, Index limit, Index unit) { return round_up(divide_up(size, divide_up(size, limit)), unit); }

/// c = alpha·a·b + beta·c for the first members.
template <class T>
struct Product {
  Operand<T> a;
  Operand<T> b;
  MatrixView<T> c;
  T alpha;
  T beta;
  Index band;  ///< Entry (i, j) is needed only if j ≤ i + band.

  [[nodiscard]] Index depth() const { return a.view.cols; }

  [[nodiscard]] Product member(Index m) const {
    return {{a.view.member(m), a.conjugated}, {b.view.member(m), b.conjugated}, c.member(m), alpha, beta, band};
  }

  /// The needed columns of a block of c, which may reach past its edges.
  [[nodiscard]] Product region(Index row, Index col, Index height, Index width) const {
    const Index rows = lesser(height, c.rows - row);
    const Index cols = greater(Index{0}, lesser(lesser(width, c.cols - col), row + rows + band - col));
    return {{a.view.block(row, 0, rows, depth()), a.conjugated},
            {b.view.columns(col, cols), b.conjugated},
            c.block(row, col, rows, cols),
            alpha,
            beta,
            band + row - col};
  }

  /// Terms first..first + length − 1 of every sum, at most.
  [[nodiscard]] Product terms(Index first, Index length) const {
    const Index taken = lesser(length, depth() - first);
    return {{a.view.columns(first, taken), a.conjugated},
            {b.view.block(first, 0, taken, c.cols), b.conjugated},
            c,
            alpha,
            beta,
            band};
  }
};

/// The job with c stored by columns if either stride allows it, by cᵀ = bᵀ·aᵀ.
template <class T>
Product<T> orient(const Multiply<T>& job) {
  const auto narrow = [](std::complex<double> x) {
    return make_scalar<T>(static_cast<Real<T>>(x.real()), static_cast<Real<T>>(x.imag()));
  };
  const Index everything = job.c.rows + job.c.cols;
  if (job.c.row_stride == 1 || job.c.col_stride != 1) {
    return {job.a, job.b, job.c, narrow(job.alpha), narrow(job.beta), job.hermitian ? 0 : everything};
  }
  return {{job.b.view.transposed(), job.b.conjugated},
          {job.a.view.transposed(), job.a.conjugated},
          job.c.transposed(),
          narrow(job.alpha),
          narrow(job.beta),
          everything};
}

template <class T>
bool equals(T x, Real<T> value) {
  return real_part(x) == value && imaginary_part(x) == 0;
}

template <class T>
void scale(MatrixView<T> c, T beta) {
  if (equals(beta, 0)) {
    fill(c, T{});
  } else if (!equals(beta, 1)) {
    for_each_entry(0, c.rows, 0, c.cols, [=](Index i, Index j) { c(i, j) = beta * c(i, j); });
  }
}

/// b itself if its row stride is 1, and otherwise such a copy.
template <class T>
MatrixView<const T> by_columns(MatrixView<const T> b) {
  if (b.row_stride == 1) return b;
  const MatrixView<T> copy = thread_matrix<Use::right, T>(b.rows, b.cols);
  for_each_entry(0, b.cols, 0, b.rows, [=](Index j, Index k) { copy(k, j) = b(k, j); });
  return copy;
}

/// For an a that fits in one packed block, and a b and c with row strides of 1.
template <class T>
void multiply_block(const Processor& cpu, const Product<T>& p, bool accumulate) {
  using R = Real<T>;
  const auto& real = cpu.kernels<ProductKernels<R>>();
  const Index tile_rows = real.shape.tile_rows / parts<T>;
  const Index reals_per_row = p.depth() * parts<T> * parts<T>;
  R* packed = thread_matrix<Use::left, R>(round_up(p.c.rows, tile_rows), reals_per_row).data;
  cpu.kernels<BlasKernels<T>>().pack(p.a, p.alpha, p.b.conjugated, packed);
  for (Index j = 0; j < p.c.cols; j += real.shape.tile_cols) {
    const Index width = lesser(real.shape.tile_cols, p.c.cols - j);
    const Index top = j > p.band ? (j - p.band) / tile_rows * tile_rows : 0;
    real.multiply_strip(packed + top * reals_per_row, as_real(p.b.view.columns(j, width)),
                        as_real(p.c.block(top, j, p.c.rows - top, width)), accumulate);
  }
}

/// c = alpha·a·b, or c += alpha·a·b, for a c with a row stride of 1.
template <class T>
void multiply_columns(const Processor& cpu, const Product<T>& p, bool accumulate) {
  const ProductShape& shape = cpu.kernels<ProductKernels<Real<T>>>().shape;
  const Index col_step = even_step(p.c.cols, block_cols, shape.tile_cols);
  const Index depth_step = even_step(p.depth(), shape.block_depth / parts<T>, shape.tile_cols);
  const Index row_step = even_step(p.c.rows, shape.block_rows / parts<T>, shape.tile_rows / parts<T>);
  for (Index j = 0; j < p.c.cols; j += col_step) {
    for (Index k = 0; k < p.depth(); k += depth_step) {
      Product<T> slab = p.region(0, j, p.c.rows, col_step).terms(k, depth_step);
      slab.b.view = by_columns(slab.b.view);
      for (Index i = 0; i < p.c.rows; i += row_step) {
        const Product<T> block = slab.region(i, 0, row_step, col_step);
        checkpoint();
        if (block.c.cols > 0) multiply_block(cpu, block, accumulate || k > 0);
      }
    }
  }
}

/// c += alpha·a·b, for any strides of c.
template <class T>
void multiply_staged(const Processor& cpu, const Product<T>& p) {
  for (Index j = 0; j < p.c.cols; j += staging_order) {
    for (Index i = 0; i < p.c.rows; i += staging_order) {
      Product<T> block = p.region(i, j, staging_order, staging_order);
      if (block.c.cols == 0) continue;
      const MatrixView<T> c = block.c;
      block.c = thread_matrix<Use::result, T>(c.rows, c.cols);
      block.band = c.cols;
      multiply_columns(cpu, block, false);
      for_each_entry(0, c.rows, 0, c.cols, [&](Index row, Index col) { c(row, col) += block.c(row, col); });
    }
  }
}

/// For a b that fits in the L1 cache: a is used too few times to repay packing.
template <class T>
void multiply_by_small(const Processor& cpu, const Product<T>& p) {
  const bool overwrites = equals(p.beta, 0);
  std::array<T, narrow_cols * narrow_depth> entries;
  const MatrixView<T> b = column_major(entries.data(), p.depth(), p.c.cols);
  for_each_entry(0, b.rows, 0, b.cols, [&, factor = overwrites ? p.alpha : -p.alpha](Index k, Index j) {
    b(k, j) = factor * conjugate_if(p.b.conjugated, p.b.view(k, j));
  });
  if (!overwrites) scale(p.c, p.beta);
  for (Index i = 0; i < p.c.rows; i += narrow_run<T>) {
    const Index rows = lesser(narrow_run<T>, p.c.rows - i);
    cpu.kernels<BlasKernels<T>>().combine_columns(columns_of(p.a.view.block(i, 0, rows, b.rows)),
                                                  columns_of<const T>(b), columns_of(p.c.block(i, 0, rows, b.cols)),
                                                  overwrites ? Update::assign : Update::subtract);
  }
}

/// For a small c of inner products of stored columns.
template <class T>
void multiply_into_small(const Processor& cpu, const Product<T>& p) {
  constexpr Index run = 4 * narrow_run<T>;
  std::array<T, narrow_cols * narrow_cols> entries;
  const MatrixView<T> part = column_major(entries.data(), p.c.rows, p.c.cols);
  scale(p.c, p.beta);
  for (Index k = 0; k < p.depth(); k += run) {
    const Product<T> terms = p.terms(k, run);
    cpu.kernels<BlasKernels<T>>().inner_products(columns_of(terms.a.view.transposed()), columns_of(terms.b.view),
                                                 columns_of(part));
    for_each_entry(0, part.rows, 0, part.cols, [&](Index i, Index j) { p.c(i, j) += p.alpha * part(i, j); });
  }
}

template <class T>
void multiply_region(const Processor& cpu, const Product<T>& p) {
  const bool overwrites = equals(p.beta, 0) && p.c.row_stride == 1 && p.depth() > 0;
  if (!overwrites) scale(p.c, p.beta);
  if (p.depth() == 0) return;
  if (p.c.row_stride == 1) {
    multiply_columns(cpu, p, !overwrites);
  } else {
    multiply_staged(cpu, p);
  }
}

struct Extent {
  Index rows;
  Index cols;
};

/// The size of a region when c is cut into `regions` with the shortest edges, which is the least packing and reading.
Extent region_extent(Extent c, Index regions, Extent tile) {
  Extent best = c;
  for (Index down = 1; down <= regions; ++down) {
    if (regions % down != 0) continue;
    const Extent cut{divide_up(c.rows, down), divide_up(c.cols, regions / down)};
    if (cut.rows + cut.cols < best.rows + best.cols) best = cut;
  }
  return {round_up(best.rows, tile.rows), round_up(best.cols, tile.cols)};
}

/// By the whole product, so that the regions do not decide.
template <class T>
auto method_for(const Product<T>& p) {
  const bool narrow = p.c.cols <= narrow_cols && p.c.row_stride == 1;
  if (narrow && p.depth() <= narrow_depth && p.a.view.row_stride == 1 && !p.a.conjugated) return multiply_by_small<T>;
  const bool inner =
      p.a.view.col_stride == 1 && p.a.conjugated == is_complex<T> && p.b.view.row_stride == 1 && !p.b.conjugated;
  return narrow && inner && p.c.rows <= narrow_cols && p.depth() > narrow_depth ? multiply_into_small<T>
                                                                                : multiply_region<T>;
}

template <class T>
void multiply(const Processor& cpu, const Multiply<T>& job) {
  const Product<T> whole = orient(job);
  const MatrixView<T>& c = whole.c;
  if (c.empty()) return;
  const double cycles = cost(c.rows, c.cols, 1 + cost(whole.depth(), parts<T>, parts<T>) / products_per_cycle);
  const int threads = cpu.threads.worthwhile(cost(c.count, cycles));
  const Index wanted = threads > 1 && job.hermitian ? threads * triangle_regions_per_thread : threads;

  const ProductShape& shape = cpu.kernels<ProductKernels<Real<T>>>().shape;
  const Extent tile{shape.tile_rows / parts<T>, shape.tile_cols};
  const Extent extent = region_extent({c.rows, c.cols}, divide_up(wanted, c.count), tile);
  const Index down = divide_up(c.rows, extent.rows);
  const Index regions = down * divide_up(c.cols, extent.cols);
  deal_pieces(c.count * regions, threads, [&](Index piece, Index /*thread*/) {
    const Index row = piece % regions % down * extent.rows;
    const Index col = piece % regions / down * extent.cols;
    const Product<T> region = whole.member(piece / regions).region(row, col, extent.rows, extent.cols);
    if (region.c.cols > 0) method_for(whole)(cpu, region);
  });
}

}  // namespace

void provide_multiply(Stream& stream) {
  for_each_scalar([&]<class T>() { provide<Multiply<T>, multiply<T>>(stream); });
}

}  // namespace verla::detail::cpu
