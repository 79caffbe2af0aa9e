#include "svd/divide_and_conquer.hpp"

#include "svd/jacobi_work.hpp"
#include "svd/tuning.hpp"
#include "tridiagonal/divide_and_conquer.hpp"

namespace verla::detail {
namespace {

template <class R>
BidiagonalMergeWork<R> carve_bidiagonal_work(Scratch& scratch, Index places, Index blocks, Index count) {
  const auto numbers = [&] { return scratch.array<R>(places, count); };
  return {numbers(),
          scratch.array<Pole<R>>(places, count),
          {numbers(), scratch.array<int>(places, count), numbers(), numbers(),
           scratch.array<DeflatingRotation<R>>(places, count)},
          scratch.array<SecularRoot<R>>(places, count),
          scratch.array<SettledPole<R>>(places, count),
          scratch.array<int>(places, count),
          scratch.array<MergeSummary<R>>(blocks, count)};
}

MergePhase vectors_phase(Side side) {
  return side == Side::left ? MergePhase::left_vectors : MergePhase::right_vectors;
}

}  // namespace

template <class R>
BidiagonalSvd<R>::BidiagonalSvd(Scratch& scratch, const Tuning& tuning, Index n, Index count, bool with_vectors)
    : with_vectors_(with_vectors), count_(count) {
  while (divide_up(n, Index{1} << depth_) > tuning.of<SvdTuning>().leaf_order) ++depth_;
  leaf_order_ = divide_up(n, Index{1} << depth_);
  const Index padded = order_at(0);
  const auto take = [&](Index rows) { return scratch.array<R>(checked_product({rows, padded}), count); };
  most_vectors_ = padded / (n > tuning.of<SvdTuning>().frugal_order ? 4 : 2);
  mixing_ = take(most_vectors_);
  if (with_vectors) {
    // The left side goes first, so the right's last level may lie over what that has just read.
    const Index quarter = checked_product({padded / 4, padded, count});
    R* const left = take(padded / 2);
    R* const right = take(padded / 2);
    vectors_ = {{{left, right, left}, {right, take(padded / 4), right == nullptr ? nullptr : right + quarter}}};
  } else {
    R* const odd = take(greater<Index>(leaf_order_, 2));
    vectors_[1] = {odd, take(greater<Index>(leaf_order_, 2)), odd};
  }
  work_ = carve_bidiagonal_work<R>(scratch, padded, Index{1} << (depth_ - 1), count);
}

template <class R>
MatrixView<R> BidiagonalSvd<R>::squares_at(R* memory, int height) const {
  return column_major(memory, order_at(height), order_at(height), count_ << height);
}

template <class R>
MatrixView<R> BidiagonalSvd<R>::vectors_at(Side side, int height) const {
  R* const memory = vectors_.at(side == Side::left ? 0 : 1).at(height == 1 ? 0 : 1 + height % 2);
  if (memory == nullptr) return {};
  if (with_vectors_ || height == depth_) return squares_at(memory, height);
  return column_major(memory, 2, order_at(height), count_ << height);
}

template <class R>
MergeBidiagonals<R> BidiagonalSvd<R>::merge(Stream& stream, const Bidiagonal<R>& bidiagonal, int height) const {
  const MatrixView<R> v = vectors_at(Side::right, height + 1);
  const MatrixView<R> edges{v.data, 2, v.cols, v.rows - 1, v.col_stride, v.count, v.batch_stride};
  MergeBidiagonals<R> job{bidiagonal, order_at(height), Index{1} << height, edges, work_};
  for (const MergePhase phase : {MergePhase::sort, MergePhase::deflate, MergePhase::find_roots, MergePhase::settle}) {
    job.phase = phase;
    stream.run(job);
  }
  return job;
}

template <class R>
void BidiagonalSvd<R>::mix(Stream& stream, MergeBidiagonals<R> merge, Side side, int height) const {
  const Index half = merge.order / 2;
  const Index width = lesser(merge.order, most_vectors_);
  merge.phase = vectors_phase(side);
  merge.mixing = column_major(mixing_, merge.order, width, count_ << height);
  for (; merge.first_vector < merge.order; merge.first_vector += width) {
    stream.run(merge);
    const MatrixView<R> joined = vectors_at(side, height).columns(merge.first_vector, width);
    if (with_vectors_) mix_halves<R>(stream, vectors_at(side, height + 1), merge.mixing, joined);
    // Without vectors, the first row comes from the first half, and the last from the second.
    for (Index k = 0; k < 2 && !with_vectors_; ++k) {
      MatrixView<const R> row = merge.edges.members(k, joined.count).block(k, 0, 1, half);
      row.batch_stride *= 2;
      stream.run(
          Multiply<R>{plain(row), plain(merge.mixing.block(k * half, 0, half, width)), joined.block(k, 0, 1, width)});
    }
  }
}

template <class R>
MergeBidiagonals<R> BidiagonalSvd<R>::find_values(Stream& stream, const Bidiagonal<R>& bidiagonal, VectorView<R> scaled,
                                                  VectorView<R> values, const Survey<R>* surveys) const {
  const MatrixView<R> leaves = squares_at(mixing_, depth_);
  stream.run(Tabulate<R, BidiagonalLeaves<R>>{leaves, {bidiagonal, leaf_order_, Index{1} << depth_}});
  stream.run(SolveSmallSvd<R>{leaves,
                              {vectors_at(Side::left, depth_), contiguous(work_.values, leaf_order_, leaves.count),
                               vectors_at(Side::right, depth_)}});
  for (int height = depth_ - 1; height > 0; --height) {
    const MergeBidiagonals<R> job = merge(stream, bidiagonal, height);
    if (with_vectors_) mix(stream, job, Side::left, height);
    mix(stream, job, Side::right, height);
  }
  MergeBidiagonals<R> last = merge(stream, bidiagonal, 0);
  last.phase = MergePhase::rank;
  last.scaled = scaled;
  last.values = values;
  last.surveys = surveys;
  stream.run(last);
  return last;
}

template <class R>
void BidiagonalSvd<R>::form_vectors(Stream& stream, MergeBidiagonals<R> last_merge, Side side, Index first,
                                    MatrixView<R> x) const {
  last_merge.phase = vectors_phase(side);
  last_merge.first_vector = first;
  last_merge.mixing = column_major(mixing_, x.rows, x.cols, x.count);
  stream.run(last_merge);
  mix_halves<R>(stream, vectors_at(side, 1), last_merge.mixing, x);
}

template class BidiagonalSvd<float>;
template class BidiagonalSvd<double>;

}  // namespace verla::detail
