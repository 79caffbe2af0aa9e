// The matrix product: the loops around the kernels of simd/matrix_product.hpp, after Goto's and BLIS's scheme.
//
// Threads take separate regions of c and pack for themselves. A large, deep product has several pieces for each, so
// that they end together. The inner dimension is cut by the sizes alone, and added up in order.
#include <algorithm>
#include <array>
#include <bit>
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

/// So many strips share the fetching of the next block of a. Earlier ones would not leave it in the cache.
constexpr Index fetching_strips = 32;

/// The side of the blocks in which a c with no unit stride is computed apart.
constexpr Index staging_order = 192;

/// Products with no more columns than this may go without packing, a run of rows at a time.
constexpr Index narrow_cols = 32;
constexpr Index narrow_depth = 64;

/// Real multiply-adds in a cycle, roughly.
constexpr double products_per_cycle = 8;

/// Regions of a triangle differ in size, so threads need several each to end together.
constexpr Index triangle_regions_per_thread = 4;

/// A thread gets up to so many pieces of a deep product, and none that is over sooner than this.
constexpr double most_pieces_per_thread = 8;
constexpr double least_piece_cycles = 150e3;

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
  Index band;   ///< Entry (i, j) is needed only if j ≤ i + band.
  Index chain;  ///< The terms of one packed block, which are added up before they are added to c.

  [[nodiscard]] Index depth() const { return a.view.cols; }

  [[nodiscard]] Product with(MatrixView<const T> left, MatrixView<const T> right, MatrixView<T> result) const {
    return {{left, a.conjugated}, {right, b.conjugated}, result, alpha, beta, band, chain};
  }

  [[nodiscard]] Product member(Index m) const { return with(a.view.member(m), b.view.member(m), c.member(m)); }

  /// The needed columns of a block of c, which may reach past its edges.
  [[nodiscard]] Product region(Index row, Index col, Index height, Index width) const {
    const Index rows = lesser(height, c.rows - row);
    const Index cols = greater(Index{0}, lesser(lesser(width, c.cols - col), row + rows + band - col));
    Product part = with(a.view.block(row, 0, rows, depth()), b.view.columns(col, cols), c.block(row, col, rows, cols));
    part.band += row - col;
    return part;
  }

  /// Terms first..first + length − 1 of every sum, at most.
  [[nodiscard]] Product terms(Index first, Index length) const {
    const Index taken = lesser(length, depth() - first);
    return with(a.view.columns(first, taken), b.view.block(first, 0, taken, c.cols), c);
  }
};

template <class T>
Index chain_for(const Processor& cpu, Index depth) {
  const ProductShape& shape = cpu.kernels<ProductKernels<Real<T>>>().shape;
  return even_step(greater(depth, Index{1}), shape.block_depth / parts<T>, shape.tile_cols);
}

/// The job with c stored by columns if either stride allows it, by cᵀ = bᵀ·aᵀ.
template <class T>
Product<T> orient(const Processor& cpu, const Multiply<T>& job) {
  const auto narrow = [](std::complex<double> x) {
    return make_scalar<T>(static_cast<Real<T>>(x.real()), static_cast<Real<T>>(x.imag()));
  };
  const Index everything = job.c.rows + job.c.cols;
  const Index chain = chain_for<T>(cpu, job.a.view.cols);
  if (job.c.row_stride == 1 || job.c.col_stride != 1) {
    return {job.a, job.b, job.c, narrow(job.alpha), narrow(job.beta), job.hermitian ? 0 : everything, chain};
  }
  return {{job.b.view.transposed(), job.b.conjugated},
          {job.a.view.transposed(), job.a.conjugated},
          job.c.transposed(),
          narrow(job.alpha),
          narrow(job.beta),
          everything,
          chain};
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
MatrixView<const T> by_columns(const Processor& cpu, MatrixView<const T> b) {
  if (b.row_stride == 1) return b;
  const MatrixView<T> copy = thread_matrix<Use::right, T>(b.rows, b.cols);
  if (b.col_stride == 1) {
    cpu.kernels<BlasKernels<T>>().transpose(columns_of(b.transposed()), columns_of(copy));
  } else {
    copy_matrix(b, copy);
  }
  return copy;
}

/// The stored columns or rows of a, if it has any.
template <class T>
Columns<const Real<T>> stored_lines(MatrixView<const T> a) {
  if (a.empty() || (a.row_stride != 1 && a.col_stride != 1)) return {};
  return as_real(a.row_stride == 1 ? a : a.transposed());
}

/// For an a that fits in one packed block, and a b and c with row strides of 1. Its last strips fetch the next a.
template <class T>
void multiply_block(const Processor& cpu, const Product<T>& p, bool accumulate, MatrixView<const T> next_a) {
  using R = Real<T>;
  const auto& real = cpu.kernels<ProductKernels<R>>();
  const Index tile_rows = real.shape.tile_rows / parts<T>;
  const Index tile_cols = real.shape.tile_cols;
  const Index reals_per_row = p.depth() * parts<T> * parts<T>;
  R* packed = thread_matrix<Use::left, R>(round_up(p.c.rows, tile_rows), reals_per_row).data;
  cpu.kernels<BlasKernels<T>>().pack(p.a, p.alpha, p.b.conjugated, packed);

  Columns<const R> unfetched = stored_lines(next_a);
  const Index strips = divide_up(p.c.cols, tile_cols);
  const Index lines_in_strip = divide_up(unfetched.cols, lesser(strips, fetching_strips));
  for (Index strip = 0; strip < strips; ++strip) {
    const Index j = strip * tile_cols;
    const Index width = lesser(tile_cols, p.c.cols - j);
    const Index top = j > p.band ? (j - p.band) / tile_rows * tile_rows : 0;
    const auto b = as_real(p.b.view.columns(j, width));
    const auto c = as_real(p.c.block(top, j, p.c.rows - top, width));
    Upcoming<R> next;
    if (strip + 1 < strips) next = {b.data + tile_cols * b.stride, c.data + tile_cols * c.stride};
    if (strip + fetching_strips >= strips && unfetched.cols > 0) {
      next.a = unfetched;
      next.a.cols = lesser(lines_in_strip, unfetched.cols);
      unfetched.data += next.a.cols * unfetched.stride;
      unfetched.cols -= next.a.cols;
    }
    real.multiply_strip(packed + top * reals_per_row, b, c, accumulate, next);
  }
}

/// c = alpha·a·b, or c += alpha·a·b, for a c with a row stride of 1.
template <class T>
void multiply_columns(const Processor& cpu, const Product<T>& p, bool accumulate) {
  const ProductShape& shape = cpu.kernels<ProductKernels<Real<T>>>().shape;
  const Index col_step = even_step(p.c.cols, block_cols, shape.tile_cols);
  const Index depth_step = p.chain;
  const Index row_step = even_step(p.c.rows, shape.block_rows / parts<T>, shape.tile_rows / parts<T>);
  const auto block_of_a = [&](Index i, Index k) {
    if (k >= p.depth()) return MatrixView<const T>{};
    return p.a.view.block(i, k, lesser(row_step, p.c.rows - i), lesser(depth_step, p.depth() - k));
  };
  for (Index j = 0; j < p.c.cols; j += col_step) {
    for (Index k = 0; k < p.depth(); k += depth_step) {
      Product<T> slab = p.region(0, j, p.c.rows, col_step).terms(k, depth_step);
      slab.b.view = by_columns(cpu, slab.b.view);
      for (Index i = 0; i < p.c.rows; i += row_step) {
        const Product<T> block = slab.region(i, 0, row_step, col_step);
        const auto next_a = i + row_step < p.c.rows ? block_of_a(i + row_step, k) : block_of_a(0, k + depth_step);
        checkpoint();
        if (block.c.cols > 0) multiply_block(cpu, block, accumulate || k > 0, next_a);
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

/// Small regions of c would each read far more of a and b than they repay, so its terms are cut into parts.
template <class T>
Index depth_parts(const Multiply<T>& job, const Product<T>& p) {
  constexpr Index least_terms = 480;
  constexpr Index most_parts = 16;
  constexpr Index most_bytes = Index{4} << 20;
  if (p.c.count > 1 || p.c.row_stride != 1 || job.hermitian) return 1;
  const Index repaid = p.depth() / greater(least_terms, 2 * greater(p.c.rows, p.c.cols));
  const Index affordable = most_bytes / Index{sizeof(T)} / p.c.rows / p.c.cols;
  return std::bit_floor<std::uint64_t>(std::clamp<Index>(lesser(repaid, affordable), 1, most_parts));
}

/// How each of `count` products is cut for the threads.
struct Cuts {
  Extent region;
  Index slab;  ///< Of terms. The slabs of a region follow one another, on any threads.
};

/// Slabs cost no more packing, as smaller regions would. They need a few regions more than there are threads.
template <class T>
Cuts cuts_for(const Processor& cpu, const Product<T>& p, Index count, Index threads, double cycles) {
  const ProductShape& shape = cpu.kernels<ProductKernels<Real<T>>>().shape;
  const auto pieces = static_cast<Index>(lesser(most_pieces_per_thread, cycles / cost(threads, least_piece_cycles)));
  const bool has_slabs =
      pieces > 2 && p.depth() > p.chain && p.c.row_stride == 1 && method_for(p) == multiply_region<T>;
  const Index wanted = p.band == 0 ? threads * triangle_regions_per_thread : has_slabs ? threads * 3 / 2 : threads;
  const Index regions = divide_up(wanted, count);
  const Index slabs = has_slabs ? divide_up(threads * pieces, regions * count) : 1;
  return {region_extent({p.c.rows, p.c.cols}, regions, {shape.tile_rows / parts<T>, shape.tile_cols}),
          round_up(divide_up(greater(p.depth(), Index{1}), slabs), p.chain)};
}

/// For `count` products no larger than the first, which are member(0), member(1), and so on.
template <class T, class Member>
void multiply_in_regions(const Processor& cpu, Index count, Member member) {
  const Product<T> first = member(0);
  const MatrixView<T>& c = first.c;
  const double cycles = cost(count, c.rows, c.cols, 1 + cost(first.depth(), parts<T>, parts<T>) / products_per_cycle);
  const int threads = cpu.threads.worthwhile(cycles);
  if (threads == 1) {
    for (Index m = 0; m < count; ++m) {
      checkpoint();
      method_for(first)(cpu, member(m).region(0, 0, c.rows, c.cols));
    }
    return;
  }
  const Cuts cuts = cuts_for(cpu, first, count, threads, cycles);
  const Index down = divide_up(c.rows, cuts.region.rows);
  const Index regions = down * divide_up(c.cols, cuts.region.cols);
  const Index slabs = greater(Index{1}, divide_up(first.depth(), cuts.slab));
  deal_rounds(slabs, count * regions, threads, [&](Index slab, Index piece) {
    const Index row = piece % regions % down * cuts.region.rows;
    const Index col = piece % regions / down * cuts.region.cols;
    Product<T> part = member(piece / regions).region(row, col, cuts.region.rows, cuts.region.cols);
    if (part.c.cols == 0 || (slab > 0 && slab * cuts.slab >= part.depth())) return;
    if (slab > 0) part.beta = make_scalar<T>(1);
    method_for(first)(cpu, part.terms(slab * cuts.slab, cuts.slab));
  });
}

/// The first part goes into c itself.
template <class T>
void multiply_in_parts(const Processor& cpu, const Product<T>& whole, Index count) {
  const MatrixView<T>& c = whole.c;
  const Index terms = round_up(divide_up(whole.depth(), count), line_entries<T>);
  const MatrixView<T> others = thread_matrix<Use::parts, T>(c.rows, c.cols * (count - 1));
  multiply_in_regions<T>(cpu, count, [&](Index number) {
    Product<T> part = whole.terms(number * terms, terms);
    part.chain = chain_for<T>(cpu, terms);
    if (number == 0) return part;
    part.c = others.columns((number - 1) * c.cols, c.cols);
    part.beta = T{};
    return part;
  });
  cpu.threads.for_each_run(1, c.cols, line_entries<T>, cost(c.rows, count), [&](Index, Index first, Index cols) {
    for (Index part = 1; part < count; ++part) {
      for (Index j = first; j < first + cols; ++j) {
        T* const sums = &c(0, j);
        const T* const more = &others(0, (part - 1) * c.cols + j);
        for (Index i = 0; i < c.rows; ++i) sums[i] += more[i];
      }
    }
  });
}

template <class T>
void multiply(const Processor& cpu, const Multiply<T>& job) {
  const Product<T> whole = orient(cpu, job);
  if (whole.c.empty()) return;
  if (const Index count = depth_parts(job, whole); count > 1) return multiply_in_parts(cpu, whole, count);
  multiply_in_regions<T>(cpu, whole.c.count, [&](Index b) { return whole.member(b); });
}

}  // namespace

void provide_multiply(Stream& stream) {
  for_each_scalar([&]<class T>() { provide<Multiply<T>, multiply<T>>(stream); });
}

}  // namespace verla::detail::cpu
