// The merge of divide and conquer: the eigensystem of diag(d) + ρ·z·zᵀ for each joined block.
#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>
#include <tuple>
#include <utility>

#include "backends/cpu/processor.hpp"
#include "backends/cpu/tiles.hpp"
#include "tridiagonal/cpu/simd.hpp"
#include "tridiagonal/merge_parts.hpp"

namespace verla::detail::cpu {
namespace {

/// Roots, weights or vectors that a thread takes at once.
constexpr Index merge_run = 32;

/// A pass over the poles is bound by one division for each, and a root takes about five passes.
constexpr double cycles_per_pole = 2;
constexpr double passes_per_root = 5;
constexpr double cycles_to_sort = 100;

/// The pole given to a deflated row, whose coupling is zero: no root is near it.
template <class R>
constexpr R distant_pole = 1 / (epsilon<R> * epsilon<R>);

template <class R>
class Merge {
 public:
  /// For a block that is not empty. Its steps follow in order, and the runs of one step may go side by side.
  Merge(const Processor& cpu, const MergeBlocks<R>& job, Index b, Index block)
      : kernels_(cpu.kernels<TridiagonalKernels<R>>()),
        job_(job),
        b_(b),
        block_(block),
        size_(job.level.rows_of(block)),
        work_(job.work_of(b, block)),
        problem_(work_.deflated),
        deflation_(*work_.deflations) {}

  void deflate_poles() const {
    for (int row = 0; row < size_; ++row) work_.sorted[row] = job_.pole(b_, block_, row);
    std::sort(work_.sorted, work_.sorted + size_, [](const Pole<R>& x, const Pole<R>& y) {
      return std::pair(sort_key(x.value), x.row) < std::pair(sort_key(y.value), y.row);
    });
    deflation_ = deflate(work_.sorted, size_, job_.rho(b_, block_), problem_);
    std::fill_n(work_.row_poles, size_, distant_pole<R>);
    std::fill_n(work_.row_couplings, size_, R{0});
    std::fill_n(work_.roots, size_, SecularRoot<R>{});
    for (int i = 0; i < deflation_.active; ++i) work_.row_poles[problem_.rows[i]] = problem_.values[i];
  }

  void find_roots(Index first) const {
    const auto sum = [&](int from, int to, SecularRoot<R> root) {
      return kernels_.secular_sum(problem_.values + from, problem_.weights + from, to - from, root);
    };
    for (auto j = static_cast<int>(first); j < end_of_run(first); ++j) {
      if (!find_secular_root(problem_.values, deflation_.active, j, deflation_.total_weight, sum, work_.roots[j])) {
        std::atomic_ref(job_.arrangement.surveys[b_].unconverged).store(1);
      }
    }
  }

  /// The couplings lack the common factor 1/√ρ, which normalising the vectors removes.
  void recompute_couplings(Index first) const {
    const Index end = end_of_run(first);
    if (end <= first) return;
    std::array<R, merge_run> weights;
    kernels_.exact_weights(problem_.values, work_.roots, deflation_.active, first, end, weights.data());
    for (Index i = first; i < end; ++i) {
      work_.row_couplings[problem_.rows[i]] =
          std::copysign(std::sqrt(std::abs(weights[i - first])), problem_.couplings[i]);
    }
  }

  /// Deflation reversed the poles that it set aside, and equal ones go back to their order.
  void sort_eigenvalues() const {
    const Place* const places = job_.places_of(b_, block_);
    const auto key = [&](int at) {
      return std::tuple(places != nullptr ? -places[problem_.rows[at]].exponent : 0, sort_key(eigenvalue(at)), -at);
    };
    std::iota(work_.positions, work_.positions + size_, 0);
    std::sort(work_.positions, work_.positions + size_, [&](int x, int y) { return key(x) < key(y); });
    for (int j = 0; j < size_; ++j)
      job_.level.values.member(b_)[block_ * job_.level.order + j] = eigenvalue(work_.positions[j]);
  }

  void write_vector(Index column, R* vector) const {
    const int position = work_.positions[job_.eigenvalue_of(b_, column)];
    const int unit_row = position < deflation_.active ? -1 : problem_.rows[position];
    if (unit_row < 0) {
      kernels_.secular_vector(work_.row_poles, work_.row_couplings, size_, work_.roots[position], vector);
    } else {
      std::fill_n(vector, size_, R{0});
      vector[unit_row] = 1;
    }
    undo_rotations(problem_.rotations, deflation_.rotations, unit_row, vector);
  }

 private:
  [[nodiscard]] Index end_of_run(Index first) const { return lesser<Index>(first + merge_run, deflation_.active); }
  [[nodiscard]] R eigenvalue(int position) const { return work_.eigenvalue(position, deflation_); }

  const TridiagonalKernels<R>& kernels_;
  const MergeBlocks<R>& job_;
  Index b_;
  Index block_;
  int size_;
  MergeWork<R> work_;
  DeflatedProblem<R> problem_;
  Deflation<R>& deflation_;
};

/// Each step goes through all blocks, so that a few large ones occupy the threads as well as many small ones.
template <class R>
void merge_part(const Processor& cpu, const MergePart<R>& share) {
  const MergeBlocks<R>& job = share.merge;
  const Index order = job.mixing.rows;
  const Index blocks = job.level.blocks;
  const auto for_each_run = [&](Index items, double cycles, auto step) {
    cpu.threads.for_each_run(job.level.values.count * blocks, items, merge_run, cycles,
                             [&](Index member, Index first, Index /*length*/) {
                               if (first < job.level.rows_of(member % blocks))
                                 step(Merge<R>(cpu, job, member / blocks, member % blocks), first);
                             });
  };
  const auto is_own = [&](Index first) { return first / merge_run % share.parts == share.part; };
  const double pass = cost(order, cycles_per_pole) / static_cast<double>(share.parts);
  if (share.step == MergeStep::roots) {
    for_each_run(1, cost(order, cycles_to_sort), [](const Merge<R>& merge, Index) { merge.deflate_poles(); });
    for_each_run(order, passes_per_root * pass, [&](const Merge<R>& merge, Index first) {
      if (is_own(first)) merge.find_roots(first);
    });
  } else {
    for_each_run(order, pass, [&](const Merge<R>& merge, Index first) {
      if (is_own(first)) merge.recompute_couplings(first);
      if (first == 0) merge.sort_eigenvalues();
    });
  }
}

template <class R>
void merge_blocks(const Processor& cpu, const MergeBlocks<R>& job) {
  const Index order = job.mixing.rows;
  const Index blocks = job.level.blocks;
  if (!job.solved) {
    merge_part<R>(cpu, {job, MergeStep::roots});
    merge_part<R>(cpu, {job, MergeStep::couplings});
  }
  const auto write_vectors = [&](Index member, Index first, Index length) {
    const MatrixView<R> vectors = job.mixing.member(member);
    const Index size = job.level.rows_of(member % blocks);
    for (Index j = first; j < first + length; ++j) {
      const Index rows = job.first_vector + j < size ? size : 0;
      if (rows > 0) Merge<R>(cpu, job, member / blocks, member % blocks).write_vector(j, &vectors(0, j));
      fill(vectors.block(rows, j, order - rows, 1), R{0});
    }
  };
  cpu.threads.for_each_run(job.level.values.count * blocks, job.mixing.cols, merge_run / 2,
                           cost(order, cycles_per_pole), write_vectors);
}

}  // namespace

void provide_merge_blocks(Stream& stream) {
  for_each_real([&]<class R>() {
    provide<MergeBlocks<R>, merge_blocks<R>>(stream);
    provide<MergePart<R>, merge_part<R>>(stream);
  });
}

}  // namespace verla::detail::cpu
