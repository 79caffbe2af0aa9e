// The leaves of divide and conquer, by the QL iteration, a Bundle of them at a time.
#include <array>
#include <atomic>

#include "backends/cpu/bundles.hpp"
#include "tridiagonal/cpu/simd.hpp"

namespace verla::detail::cpu {
namespace {

/// A short leaf is padded with zeros, which no rotation reaches.
template <class R>
void solve_leaves(const Processor& cpu, const SolveLeaves<R>& job) {
  const Level<R>& level = job.level;
  const Index order = level.order;
  const auto solve = [&](Index first, Index count, Bundle<R>* memory) {
    std::array<Bundle<R>, max_leaf_order> d{};
    std::array<Bundle<R>, max_leaf_order> e{};
    for (Index lane = 0; lane < count; ++lane) {
      const auto leaf = job.leaf(first + lane);
      for (int i = 0; i < leaf.rows; ++i) {
        d[i].set(lane, leaf.diagonal(i));
        e[i].set(lane, leaf.off_diagonal(i));
      }
    }
    const auto basis = column_major(memory, order, order);
    set_identity(basis);
    const Bundle<R> unconverged =
        cpu.kernels<TridiagonalKernels<R>>().diagonalize_bundles(d.data(), e.data(), {memory, order, order, order});

    for (Index lane = 0; lane < count; ++lane) {
      const Index b = (first + lane) / level.blocks;
      const auto leaf = job.leaf(first + lane);
      if (unconverged[lane] != 0) std::atomic_ref(job.arrangement.surveys[b].unconverged).store(1);
      const MatrixView<R> vectors = job.vectors.member(first + lane);
      for (int j = 0; j < leaf.rows; ++j) level.values.member(b)[leaf.first + leaf.row(j)] = d[j][lane] / leaf.lift();
      for (int j = 0; j < order; ++j) {
        for (int i = 0; i < order; ++i) vectors(leaf.row(i), leaf.row(j)) = j < leaf.rows ? basis(i, j)[lane] : R{0};
      }
    }
  };
  for_each_bundle<R>(cpu, level.values.count * level.blocks, ql_cycles(order), order * order, solve);
}

}  // namespace

void provide_leaves(Stream& stream) {
  for_each_real([&]<class R>() { provide<SolveLeaves<R>, solve_leaves<R>>(stream); });
}

}  // namespace verla::detail::cpu
