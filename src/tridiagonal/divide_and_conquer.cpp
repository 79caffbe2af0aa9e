#include "tridiagonal/divide_and_conquer.hpp"

#include "tridiagonal/undeflated.hpp"

namespace verla::detail {
namespace {

/// On a GPU, one more level of merges takes less time than QL saves on leaves of half the order. At other orders that
/// would need too much scratch.
bool takes_short_leaves(const Tuning& tuning, Index n) {
  return tuning.gpu && tuning.blocks() == Blocks::fastest && 96 <= n && n <= 2048;
}

/// The arrays that last until a merge's vectors are formed.
template <class R>
MergeWork<R> carve_merge_work(Scratch& scratch, Index n, Index joins, Index count) {
  return {nullptr,
          {nullptr, scratch.array<int>(n, count), nullptr, nullptr, scratch.array<DeflatingRotation<R>>(n, count)},
          scratch.array<SecularRoot<R>>(n, count),
          scratch.array<R>(n, count),
          scratch.array<R>(n, count),
          scratch.array<int>(n, count),
          scratch.array<Deflation<R>>(joins, count)};
}

/// The others take this many numbers for each row, from the place where the merge's vectors will go.
constexpr Index borrowed_per_row = 6;

template <class R>
MergeWork<R> borrow(MergeWork<R> work, R* memory, Index rows) {
  static_assert(sizeof(Pole<R>) == (borrowed_per_row - 3) * sizeof(R));
  work.deflated.values = memory;
  work.deflated.weights = memory + rows;
  work.deflated.couplings = memory + 2 * rows;
  work.sorted = reinterpret_cast<Pole<R>*>(memory + 3 * rows);
  return work;
}

template <class R>
void mix(Stream& stream, const MergeBlocks<R>& merge, MatrixView<R> joined) {
  if (const MixUndeflated<R> job{merge, joined}; job.suits(stream.tuning)) return stream.run(job);
  mix_halves<R>(stream, merge.half_vectors, merge.mixing, joined);
}

}  // namespace

template <class R>
DivideAndConquer<R>::DivideAndConquer(Scratch& scratch, const Tuning& tuning, Index n, Index count) {
  while (divide_up(n, Index{1} << depth_) > tuning.of<TridiagonalTuning>().leaf_order) ++depth_;
  if (takes_short_leaves(tuning, n)) ++depth_;
  leaf_order_ = divide_up(n, Index{1} << depth_);
  const Index padded = leaf_order_ << depth_;
  const Index half = checked_product({padded, padded / 2});
  const auto take = [&](Index size) { return scratch.array<R>(greater(size, borrowed_per_row * n), count); };
  mixing_ = take(half);
  vectors_ = {take(half), depth_ > 1 ? take(half / 2) : nullptr};
  other_values_ = scratch.vectors<R>(n, count);
  merge_ = carve_merge_work<R>(scratch, n, Index{1} << (depth_ - 1), count);
}

template <class R>
MergeBlocks<R> DivideAndConquer<R>::find_values(Stream& stream, const Tridiagonal<R>& t, VectorView<R> values,
                                                const Arrangement<R>& arrangement) const {
  // `height` counts down to the root, which is level 0.
  const auto level_at = [&](int height) {
    return Level<R>{leaf_order_ << (depth_ - height), Index{1} << height, height % 2 == 0 ? values : other_values_};
  };
  const auto blocks_at = [&](R* memory, int height) {
    const Level<R> level = level_at(height);
    return column_major(memory, level.order, level.order, level.blocks * values.count);
  };
  const auto vectors_at = [&](int height) { return blocks_at(vectors_[(height - 1) % 2], height); };
  const auto join = [&](int height, MatrixView<R> mixing) {
    const auto work = borrow(merge_, height > 0 ? vectors_at(height).data : mixing_, values.size * values.count);
    const MergeBlocks<R> job{t,    level_at(height + 1), vectors_at(height + 1), level_at(height), mixing,
                             work, arrangement};
    stream.run(job);
    return job;
  };

  stream.run(SolveLeaves<R>{t, level_at(depth_), vectors_at(depth_), arrangement});
  for (int height = depth_ - 1; height > 0; --height) {
    const MergeBlocks<R> joined = join(height, blocks_at(mixing_, height));
    mix(stream, joined, vectors_at(height));
  }
  return join(0, column_major(mixing_, values.size, 0, values.count));
}

template <class R>
void DivideAndConquer<R>::form_vectors(Stream& stream, MergeBlocks<R> last_merge, Index first, MatrixView<R> z) const {
  const Index most = divide_up(z.rows, 2);
  last_merge.solved = true;
  for (Index done = 0; done < z.cols; done += most) {
    last_merge.first_vector = first + done;
    last_merge.mixing = column_major(mixing_, z.rows, lesser(most, z.cols - done), z.count);
    stream.run(last_merge);
    mix(stream, last_merge, z.columns(done, last_merge.mixing.cols));
  }
}

template class DivideAndConquer<float>;
template class DivideAndConquer<double>;

}  // namespace verla::detail
