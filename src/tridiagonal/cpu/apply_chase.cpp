// Applies the reflectors of the bulge chase. The same step of eight sweeps is a block I − U·Vᴴ. A thread holds its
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

constexpr Index block_height = band_width + block_sweeps;

/// Blocks that go down the rows together, while those stay in the L2 cache.
constexpr Index blocks_in_pass = 16;

/// A thread makes every block for itself, and so needs many columns to use it on.
constexpr Index most_panels = 8;

/// So few do not repay making the blocks at all.
constexpr Index few_columns = 64;

template <class T>
constexpr Index panel_columns = 256 / sizeof(T);

template <class T>
class ChaseBlock {
 public:
  ChaseBlock(const BlasKernels<T>& kernels, const ApplyChasePart<T>& job, Index b, Index first_sweep, Index step)
      : kernels_(kernels) {
    Tall v{};
    Tall u;
    std::array<T, block_sweeps> tau{};
    for (Index j = 0; j < block_sweeps; ++j) {
      const T* const stored = job.reflectors.find(b, first_sweep + j, step);
      if (stored == nullptr) continue;
      std::copy_n(stored, band_width, &v[j * block_height + j]);
      tau[j] = std::exchange(v[j * block_height + j], make_scalar<T>(1));
    }
    for (Index j = 0; j < block_sweeps; ++j) {
      std::array<T, block_sweeps> overlaps;
      kernels.adjoint_product({v.data(), block_height, j, block_height}, &v[j * block_height], overlaps.data());
      for (Index k = 0; k < j; ++k) overlaps[k] = -(tau[j] * overlaps[k]);
      for (Index i = j * block_height; i < (j + 1) * block_height; ++i) u[i] = tau[j] * v[i];
      kernels.add_product({u.data(), block_height, j, block_height}, overlaps.data(), &u[j * block_height]);
    }
    const Tall& projects = job.adjoint ? u : v;
    const Tall& subtracts = job.adjoint ? v : u;
    std::ranges::transform(projects, projection_.begin(), [](T x) { return conjugate(x); });
    for_each_entry(0, block_sweeps, 0, block_height,
                   [&](Index j, Index i) { update_[i * block_sweeps + j] = subtracts[j * block_height + i]; });
  }

  /// To the first `width` columns of the block's rows of a panel.
  void apply(T* rows, Index width) const {
    constexpr Index stride = panel_columns<T>;
    alignas(64) std::array<T, stride * block_sweeps> products;
    kernels_.combine_columns({rows, width, block_height, stride},
                             {projection_.data(), block_height, block_sweeps, block_height},
                             {products.data(), width, block_sweeps, stride}, Update::assign);
    kernels_.combine_columns({products.data(), width, block_sweeps, stride},
                             {update_.data(), block_sweeps, block_height, block_sweeps},
                             {rows, width, block_height, stride}, Update::subtract);
  }

 private:
  using Tall = std::array<T, block_height * block_sweeps>;

  const BlasKernels<T>& kernels_;
  Tall projection_;
  Tall update_;
};

/// Q takes later sweeps first and goes down; Qᴴ does the opposite. The first sweep of all is an empty one before sweep
/// 0.
template <class Visit>
void for_each_chase_block(Index n, Index sweeps, bool adjoint, Visit visit) {
  const auto count_off = [](Index count, bool upwards, auto take) {
    for (Index k = 0; k < count; ++k) take(upwards ? k : count - 1 - k);
  };
  constexpr Index pass_rows = blocks_in_pass * block_sweeps;
  count_off(divide_up(lesser(n, sweeps + 1), pass_rows), adjoint, [&](Index pass) {
    count_off(divide_up(n - pass * pass_rows, band_width), !adjoint, [&](Index step) {
      count_off(blocks_in_pass, adjoint, [&](Index block) {
        const Index sweep = pass * pass_rows + block * block_sweeps - 1;
        if (const Index top = sweep + 1 + step * band_width; top < n && sweep < sweeps) visit(sweep, step, top);
      });
    });
  });
}

template <class T>
void apply_to_columns(const Processor& cpu, const ApplyChasePart<T>& job, Index b, MatrixView<T> c) {
  const auto& kernels = cpu.kernels<BlasKernels<T>>();
  constexpr Index width = panel_columns<T>;
  const Index panels = divide_up(c.cols, width);
  const Index panel_size = (c.rows + block_height) * width;
  // Parts come one after another, and each would pay for fresh pages.
  const AlignedArray<T> own = job.reflectors.count < c.rows ? nullptr : aligned_array<T>(panels * panel_size);
  T* const memory = own ? own.get() : static_cast<T*>(thread_buffer<Use::pass>(panels * panel_size * Index{sizeof(T)}));
  const auto held = [&](Index i, Index j) -> T& { return memory[j / width * panel_size + i * width + j % width]; };
  for_each_entry(0, c.rows + block_height, 0, c.cols,
                 [&](Index i, Index j) { held(i, j) = i < c.rows ? c(i, j) : T{}; });
  for_each_chase_block(c.rows, job.reflectors.count, job.adjoint, [&](Index sweep, Index step, Index top) {
    checkpoint();
    const ChaseBlock<T> block(kernels, job, b, sweep, step);
    for (Index left = 0; left < c.cols; left += width) block.apply(&held(top, left), lesser(width, c.cols - left));
  });
  for_each_entry(0, c.rows, 0, c.cols, [&](Index i, Index j) { c(i, j) = held(i, j); });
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

template <class T>
void apply_chase(const Processor& cpu, const ApplyChasePart<T>& job) {
  const bool few = job.c.cols <= few_columns;
  const Index run = few ? lesser(line_entries<T>, divide_up(job.c.cols, 2)) : most_panels * panel_columns<T>;
  cpu.threads.for_each_run(
      job.c.count, job.c.cols, run, cost(job.c.rows, job.c.rows) / 4, [&](Index b, Index first, Index cols) {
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
