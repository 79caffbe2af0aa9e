// Reduces a pair of float64 to a standard problem in shared memory, so that A and L are each read once.
#include "generalized/tiled_reduction.hpp"

#include "blas/gpu/tiled_triangle.hpp"

namespace verla::detail::gpu {
namespace {

/// A group owns a pair, and a warp 16 columns of A, and then as many rows. The barriers publish the triangle, and the
/// result of each solve.
struct TiledReduction {
  static constexpr int warps = ReduceInTiles::most_rows / TiledSides::count;
  static constexpr int threads = warps * warp_size;
  static constexpr int tiles = TiledTriangle<warps>::tiles;
  static constexpr int line = ReduceInTiles::most_rows + 4;  ///< A tile then has all banks, whichever way it lies.

  struct Memory {
    TiledTriangle<warps> triangle;
    double matrix[ReduceInTiles::most_rows * line];
  };
  static_assert(sizeof(Memory) == ReduceInTiles::bytes);

  ReduceInTiles job;
  Index at_once;  ///< Groups that run together.

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    Memory& memory = *reinterpret_cast<Memory*>(shared);
    const auto order = static_cast<int>(job.a.rows);
    const int left = warp_of(group) * TiledSides::count;
    const TiledSides given(group, job.a.member(group.index()), left);
    const auto held = [&](bool turned) {
      return TiledSides(group, {memory.matrix, order, order, turned ? line : 1, turned ? 1 : line}, left);
    };

    WarpTile<double> x[tiles];
    for_each_from<tiles>(0, [&](int t) { given.load(t, x[t]); });
    memory.triangle.load(group, job.l.member(group.index()), false);
    for_each_from<tiles>(0, [&](int t) { held(false).store(t, x[t]); });
    group.sync();
    if (group.index() + at_once < job.a.count) ask_for(group, group.index() + at_once);
    VERLA_ROLLED
    for (int pass = 0; pass < 2; ++pass) {
      if (left < order) memory.triangle.solve(group, order, held(pass == 1));
      group.sync();
    }
    for (int t = 0; t * TiledSides::edge < order; ++t) store_mean(t, held(false), held(true), given);
  }

  /// A group has its multiprocessor to itself, so nothing else hides the wait of the one that follows it there.
  VERLA_DEVICE void ask_for(const Group& group, Index member) const {
    const int i = lane_of(group) * 4;
    VERLA_ROLLED
    for (int j = warp_of(group); j < job.a.cols && i < job.a.rows; j += warps) {
      prefetch(&job.a.member(member)(i, j));
      if (i + 4 > j) prefetch(&job.l.member(member)(i, j));
    }
  }

  VERLA_DEVICE static void store_mean(int tile, const TiledSides& one, const TiledSides& other, const TiledSides& to) {
    WarpTile<double> x;
    WarpTile<double> y;
    one.load(tile, x);
    other.load(tile, y);
    for_each_from<4>(0, [&](int k) { x[k / 2][k % 2] = (x[k / 2][k % 2] + y[k / 2][k % 2]) * 0.5; });
    to.store(tile, x);
  }
};

void reduce_in_tiles(Stream& stream, const ReduceInTiles& job) {
  launch(stream, job.a.count, {TiledReduction::threads, ReduceInTiles::bytes},
         TiledReduction{job, stream.tuning.together_groups});
}

}  // namespace

void provide_tiled_reduction(Stream& stream) { stream.provide(reduce_in_tiles); }

}  // namespace verla::detail::gpu
