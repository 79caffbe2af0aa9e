#include "eigen/divide_and_conquer.hpp"

#include "backend/basic_jobs.hpp"

namespace verla::detail {
namespace {

template <class R>
MergeWork<R> carve_merge_work(Scratch& scratch, Index n, Index count) {
  return {scratch.array<Pole<R>>(n, count),
          {scratch.array<R>(n, count), scratch.array<int>(n, count), scratch.array<R>(n, count),
           scratch.array<R>(n, count), scratch.array<DeflatingRotation<R>>(n, count)},
          scratch.array<SecularRoot<R>>(n, count),
          scratch.array<R>(n, count),
          scratch.array<R>(n, count),
          scratch.array<int>(n, count),
          scratch.array<Deflation<R>>(n, count)};
}

/// joined = diag(first half, second half)·mixing, for every pair of halves.
template <class R>
void mix_halves(Stream& stream, MatrixView<const R> halves, MatrixView<R> mixing, MatrixView<R> joined) {
  for (Index side = 0; side < 2; ++side) {
    const Index first = side * halves.rows;
    const Index rows = lesser(halves.rows, mixing.rows - first);
    if (rows <= 0) break;
    MatrixView<const R> half = halves.members(side, halves.count / 2).block(0, 0, rows, rows);
    half.batch_stride *= 2;
    stream.run(Multiply<R>{plain(half), plain(mixing.block(first, 0, rows, mixing.cols)),
                           joined.block(first, 0, rows, joined.cols)});
  }
}

}  // namespace

template <class R>
DivideWork<R>::DivideWork(Scratch& scratch, const Tuning& tuning, Index n, Index count) {
  while (divide_up(n, Index{1} << depth) > tuning.leaf_order) ++depth;
  leaf_order = divide_up(n, Index{1} << depth);
  const Index padded = leaf_order << depth;
  const Index half = checked_product({padded, padded / 2});
  vectors = {scratch.array<R>(half, count), scratch.array<R>(depth > 1 ? half / 2 : 0, count)};
  mixing = scratch.array<R>(greater(half, n * n), count);
  other_values = scratch.vectors<R>(n, count);
  merge = carve_merge_work<R>(scratch, n, count);
}

template <class R>
void divide_and_conquer(Stream& stream, const Tridiagonal<R>& t, VectorView<R> values, MatrixView<R> z,
                        Survey<R>* surveys, const DivideWork<R>& work) {
  // `height` counts down to the root, which is level 0.
  const auto level_at = [&](int height) {
    return Level<R>{work.leaf_order << (work.depth - height), Index{1} << height,
                    height % 2 == 0 ? values : work.other_values};
  };
  const auto vectors_at = [&](int height) {
    const Level<R> level = level_at(height);
    if (height == 0) return z;
    return column_major(work.vectors[(height - 1) % 2], level.order, level.order, level.blocks * z.count);
  };

  stream.run(SolveLeaves<R>{t, level_at(work.depth), vectors_at(work.depth), surveys});
  for (int height = work.depth - 1; height >= 0; --height) {
    const MatrixView<R> halves = vectors_at(height + 1);
    const MatrixView<R> joined = vectors_at(height);
    const auto mixing = column_major(work.mixing, joined.rows, joined.cols, joined.count);
    stream.run(MergeBlocks<R>{t, level_at(height + 1), halves, level_at(height), mixing, work.merge, surveys});
    mix_halves<R>(stream, halves, mixing, joined);
  }
}

#define VERLA_INSTANTIATE(R)                                                                                 \
  template struct DivideWork<R>;                                                                             \
  template void divide_and_conquer(Stream&, const Tridiagonal<R>&, VectorView<R>, MatrixView<R>, Survey<R>*, \
                                   const DivideWork<R>&);
VERLA_INSTANTIATE(float)
VERLA_INSTANTIATE(double)
#undef VERLA_INSTANTIATE

}  // namespace verla::detail
