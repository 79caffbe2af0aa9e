// The merge of divide and conquer: the eigensystem of diag(d) + ρ·z·zᵀ for each joined block.
#include <algorithm>
#include <atomic>
#include <numeric>
#include <tuple>
#include <utility>

#include "backends/cpu/processor.hpp"
#include "backends/cpu/tiles.hpp"
#include "tridiagonal/cpu/simd.hpp"
#include "tridiagonal/jobs.hpp"

namespace verla::detail::cpu {
namespace {

/// Roots, weights or vectors that a thread takes at once.
constexpr Index merge_run = 64;

/// A pass over the poles is bound by one division for each, and a root takes about five passes.
constexpr double cycles_per_pole = 2;
constexpr double passes_per_root = 5;

/// The pole given to a deflated row, whose coupling is zero: no root is near it.
template <class R>
constexpr R distant_pole = 1 / (epsilon<R> * epsilon<R>);

template <class R>
class Merge {
 public:
  Merge(const Processor& cpu, const MergeBlocks<R>& job, Index b, Index block)
      : threads_(cpu.threads),
        kernels_(cpu.kernels<TridiagonalKernels<R>>()),
        job_(job),
        b_(b),
        block_(block),
        size_(job.level.rows_of(block)),
        work_(job.work_of(b, block)),
        problem_(work_.deflated) {}

  /// For a block that is not empty.
  void solve() {
    sort_poles();
    *work_.deflations = deflation_ = deflate(work_.sorted, size_, job_.rho(b_, block_), problem_);
    for_each_run(deflation_.active, passes_per_root, [&](Index first, Index end) { find_roots(first, end); });
    std::fill_n(work_.row_poles, size_, distant_pole<R>);
    std::fill_n(work_.row_couplings, size_, R{0});
    for_each_run(deflation_.active, 1, [&](Index first, Index end) { recompute_couplings(first, end); });
    sort_eigenvalues();
  }

  void write_vectors(MatrixView<R> vectors) {
    deflation_ = *work_.deflations;
    threads_.for_each_run(1, vectors.cols, merge_run, cost(size_, cycles_per_pole),
                          [&](Index /*member*/, Index first, Index length) {
                            for (Index j = first; j < first + length; ++j)
                              write_vector(work_.positions[job_.eigenvalue_of(b_, j)], &vectors(0, j));
                          });
  }

 private:
  void sort_poles() {
    for (int row = 0; row < size_; ++row) work_.sorted[row] = job_.pole(b_, block_, row);
    std::sort(work_.sorted, work_.sorted + size_, [](const Pole<R>& x, const Pole<R>& y) {
      return std::pair(sort_key(x.value), x.row) < std::pair(sort_key(y.value), y.row);
    });
  }

  void find_roots(Index first, Index end) {
    const auto sum = [&](int from, int to, SecularRoot<R> root) {
      return kernels_.secular_sum(problem_.values + from, problem_.weights + from, to - from, root);
    };
    for (auto j = static_cast<int>(first); j < end; ++j) {
      if (!find_secular_root(problem_.values, deflation_.active, j, deflation_.total_weight, sum, work_.roots[j])) {
        std::atomic_ref(job_.arrangement.surveys[b_].unconverged).store(1);
      }
    }
  }

  /// The couplings lack the common factor 1/√ρ, which normalising the vectors removes.
  void recompute_couplings(Index first, Index end) {
    kernels_.exact_weights(problem_.values, work_.roots, deflation_.active, first, end, problem_.weights);
    for (Index i = first; i < end; ++i) {
      const int row = problem_.rows[i];
      work_.row_poles[row] = problem_.values[i];
      work_.row_couplings[row] = std::copysign(std::sqrt(std::abs(problem_.weights[i])), problem_.couplings[i]);
    }
  }

  [[nodiscard]] R eigenvalue(int position) const { return work_.eigenvalue(position, deflation_); }

  /// Deflation reversed the poles that it set aside, and equal ones go back to their order.
  void sort_eigenvalues() {
    const Place* const places = job_.places_of(b_, block_);
    const auto key = [&](int at) {
      return std::tuple(places != nullptr ? -places[problem_.rows[at]].exponent : 0, sort_key(eigenvalue(at)), -at);
    };
    std::iota(work_.positions, work_.positions + size_, 0);
    std::sort(work_.positions, work_.positions + size_, [&](int x, int y) { return key(x) < key(y); });
    for (int j = 0; j < size_; ++j)
      job_.level.values.member(b_)[block_ * job_.level.order + j] = eigenvalue(work_.positions[j]);
  }

  void write_vector(int position, R* vector) const {
    const int unit_row = position < deflation_.active ? -1 : problem_.rows[position];
    if (unit_row < 0) {
      kernels_.secular_vector(work_.row_poles, work_.row_couplings, size_, work_.roots[position], vector);
    } else {
      std::fill_n(vector, size_, R{0});
      vector[unit_row] = 1;
    }
    undo_rotations(problem_.rotations, deflation_.rotations, unit_row, vector);
  }

  template <class Work>
  void for_each_run(Index items, double passes, Work work) const {
    threads_.for_each_run(1, items, merge_run, cost(items, passes, cycles_per_pole),
                          [&](Index /*member*/, Index first, Index length) { work(first, first + length); });
  }

  const Threads& threads_;
  const TridiagonalKernels<R>& kernels_;
  const MergeBlocks<R>& job_;
  Index b_;
  Index block_;
  int size_;
  MergeWork<R> work_;
  DeflatedProblem<R> problem_;
  Deflation<R> deflation_{};
};

template <class R>
void merge_blocks(const Processor& cpu, const MergeBlocks<R>& job) {
  const Index order = job.mixing.rows;
  const Index blocks = job.level.blocks;
  const double cycles = cost(order, order, passes_per_root + 2, cycles_per_pole);
  cpu.threads.for_each_problem(job.level.values.count * blocks, cycles, [&](Index member) {
    const MatrixView<R> vectors = job.mixing.member(member);
    const Index size = job.level.rows_of(member % blocks);
    const Index cols = std::clamp<Index>(size - job.first_vector, 0, vectors.cols);
    fill(vectors.block(size, 0, order - size, cols), R{0});
    fill(vectors.columns(cols, vectors.cols - cols), R{0});
    if (size == 0) return;
    Merge<R> merge(cpu, job, member / blocks, member % blocks);
    if (!job.solved) merge.solve();
    merge.write_vectors(vectors.columns(0, cols));
  });
}

}  // namespace

void provide_merge_blocks(Stream& stream) {
  for_each_real([&]<class R>() { provide<MergeBlocks<R>, merge_blocks<R>>(stream); });
}

}  // namespace verla::detail::cpu
