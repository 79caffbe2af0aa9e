// Applies the reflectors of the bulge chase. The same step of eight sweeps is a block. A thread holds its
// columns transposed, in narrow panels, so that vectors run across columns and a block's rows are contiguous.
#include <algorithm>
#include <array>
#include <utility>

#include "backends/cpu/memory_pool.hpp"
#include "backends/cpu/processor.hpp"
#include "backends/cpu/tiles.hpp"
#include "blas/cpu/simd.hpp"
#include "tridiagonal/chase_parts.hpp"
#include "tridiagonal/cpu/simd.hpp"

namespace verla::detail::cpu {
namespace {

/// Blocks that go down the rows together, while those stay in the L1 cache.
constexpr Index blocks_in_pass = 16;
constexpr Index pass_sweeps = blocks_in_pass * block_sweeps;

/// A thread makes every block for itself, and so needs many columns to use it on.
constexpr Index least_piece_bytes = 256;
constexpr Index most_piece_bytes = 2304;

/// So few do not repay making the blocks at all.
constexpr Index few_columns = 64;

template <class T>
void make_chase_block(const Processor& cpu, const ApplyChasePart<T>& job, Index b, Index first_sweep, Index step,
                      ChaseBlock<T>& block) {
  constexpr Index height = ChaseBlock<T>::height;
  std::array<T, block_sweeps> factors{};
  for (Index j = 0; j < block_sweeps; ++j) {
    T* const v = block.v[j];
    const T* const stored = job.reflectors.find(b, first_sweep + j, step);
    if (stored == nullptr) {
      std::fill_n(v, height, T{});
      continue;
    }
    std::copy_n(stored, band_width, v + j);
    factors[j] = -conjugate_if(job.adjoint, std::exchange(v[j], make_scalar<T>(1)));
  }
  const Columns<const T> v{block.v[0], height, block_sweeps, height};
  cpu.kernels<BlasKernels<T>>().inner_products(v, v, {block.weights[0], block_sweeps, block_sweeps, block_sweeps});
  for (Index j = 0; j < block_sweeps; ++j) {
    for (T& weight : block.weights[j]) weight = factors[j] * conjugate(weight);
    block.weights[j][j] = factors[j];
  }
}

/// Calls take(k) for k below `count`.
template <class Take>
void count_off(Index count, bool upwards, Take take) {
  for (Index k = 0; k < count; ++k) take(upwards ? k : count - 1 - k);
}

/// Q takes later sweeps first and goes down; Qᴴ does the opposite. The first sweep of all is an empty one before sweep
/// 0.
template <class T>
void apply_to_panels(const Processor& cpu, const ApplyChasePart<T>& job, Index b, T* panels, Index count, Index size) {
  const auto& kernels = cpu.kernels<ReductionKernels<T>>();
  const Index n = job.c.rows;
  const Index sweeps = lesser(n, job.reflectors.count + 1);
  const AlignedArray<ChaseBlock<T>> memory = aligned_array<ChaseBlock<T>>(blocks_in_pass);
  ChaseBlock<T>* const blocks = memory.get();
  std::fill_n(blocks, blocks_in_pass, ChaseBlock<T>{});
  count_off(divide_up(sweeps, pass_sweeps), job.adjoint, [&](Index pass) {
    const Index first = pass * pass_sweeps;
    count_off(divide_up(n - first, band_width), !job.adjoint, [&](Index step) {
      checkpoint();
      const Index top = first + step * band_width;
      const Index used = lesser(blocks_in_pass, divide_up(lesser(n - top, sweeps - first), block_sweeps));
      for (Index k = 0; k < used; ++k) make_chase_block(cpu, job, b, first + k * block_sweeps - 1, step, blocks[k]);
      for (T* panel = panels; panel < panels + count * size; panel += size) {
        count_off(used, job.adjoint, [&](Index k) {
          kernels.apply_chase_block(blocks[k], job.adjoint, panel + (top + k * block_sweeps) * kernels.block_cols);
        });
      }
    });
  });
}

template <class T>
void copy_across(const Processor& cpu, MatrixView<T> from, MatrixView<T> to) {
  if (from.row_stride != 1 || to.col_stride != 1) return copy_matrix(from, to);
  cpu.kernels<BlasKernels<T>>().transpose(columns_of<const T>(from), columns_of(to.transposed()));
}

template <class T>
void apply_to_columns(const Processor& cpu, const ApplyChasePart<T>& job, Index b, MatrixView<T> c) {
  const Index width = cpu.kernels<ReductionKernels<T>>().block_cols;
  const Index panels = divide_up(c.cols, width);
  const Index panel_size = (c.rows + ChaseBlock<T>::height) * width;
  // Parts come one after another, and each would pay for fresh pages.
  const AlignedArray<T> own = job.reflectors.count < c.rows ? nullptr : aligned_array<T>(panels * panel_size);
  T* const memory = own ? own.get() : static_cast<T*>(thread_buffer<Use::pass>(panels * panel_size * Index{sizeof(T)}));
  const auto given = [&](Index k) { return c.columns(k * width, lesser(width, c.cols - k * width)); };
  const auto held = [&](Index k) { return MatrixView<T>{memory + k * panel_size, c.rows, given(k).cols, width, 1}; };
  for (Index k = 0; k < panels; ++k) {
    std::fill(held(k).data + (given(k).cols < width ? 0 : c.rows * width), held(k).data + panel_size, T{});
    copy_across(cpu, given(k), held(k));
  }
  apply_to_panels(cpu, job, b, memory, panels, panel_size);
  for (Index k = 0; k < panels; ++k) copy_across(cpu, held(k).transposed(), given(k).transposed());
}

/// The same step of all sweeps lies together in memory, and Q takes the steps from the first on.
template <class T>
void apply_one_by_one(const Processor& cpu, const ApplyChasePart<T>& job, Index b, MatrixView<T> c) {
  const auto& kernels = cpu.kernels<ReductionKernels<T>>();
  const Index rows = c.rows + band_width;
  const AlignedArray<T> memory = aligned_array<T>(rows * line_entries<T>);
  std::fill_n(memory.get(), rows * line_entries<T>, T{});
  const MatrixView<T> held{memory.get(), c.rows, c.cols, line_entries<T>, 1};
  copy_matrix(c, held);
  const Index steps = ChaseReflectors<T>::steps(c.rows, 0);
  for (Index turn = 0; turn < steps; ++turn) {
    const Index step = job.adjoint ? steps - 1 - turn : turn;
    const Index top = ChaseReflectors<T>::first_row(0, step);
    const Index sweeps = lesser(c.rows - top, job.reflectors.count);
    kernels.reflect_band_rows(job.reflectors.find(b, 0, step), sweeps, job.adjoint, &held(top, 0), c.cols);
  }
  copy_matrix(held, c);
}

/// Whole panels, in pieces of which all threads get the same number. The bits of a column do not depend on that.
template <class T>
Index columns_in_piece(const Processor& cpu, MatrixView<T> c, double cycles) {
  const Index width = cpu.kernels<ReductionKernels<T>>().block_cols;
  const Index threads = divide_up(cpu.threads.worthwhile(cost(c.count, c.cols, cycles)), c.count);
  const Index pieces = threads * divide_up(c.cols * Index{sizeof(T)}, threads * most_piece_bytes);
  return width * divide_up(greater(least_piece_bytes / Index{sizeof(T)}, divide_up(c.cols, pieces)), width);
}

template <class T>
void apply_chase(const Processor& cpu, const ApplyChasePart<T>& job) {
  const bool few = job.c.cols <= few_columns;
  const double cycles = cost(job.c.rows, job.c.rows) / 4;
  const Index run = few ? lesser(line_entries<T>, divide_up(job.c.cols, 2)) : columns_in_piece(cpu, job.c, cycles);
  cpu.threads.for_each_run(job.c.count, job.c.cols, run, cycles, [&](Index b, Index first, Index cols) {
    (few ? apply_one_by_one<T> : apply_to_columns<T>)(cpu, job, b, job.c.member(b).columns(first, cols));
  });
}

}  // namespace

void provide_apply_chase(Stream& stream) {
  for_each_scalar([&]<class T>() {
    provide<ApplyChasePart<T>, apply_chase<T>>(stream);
    stream.provide<ApplyChase<T>>(
        [](Stream& self, const ApplyChase<T>& job) { apply_chase(processor_of(self), as_part(job)); });
  });
}

}  // namespace verla::detail::cpu
