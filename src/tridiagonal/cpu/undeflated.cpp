// The extreme eigenvectors of a reduced matrix die out before they reach the middle, so a merge only passes them on.
// The columns at both ends are then copies, and the product leaves them out, with the rows that only they need.
#include "tridiagonal/undeflated.hpp"

#include <algorithm>
#include <vector>

#include "backends/cpu/processor.hpp"
#include "backends/cpu/tiles.hpp"
#include "blas/jobs.hpp"

namespace verla::detail::cpu {
namespace {

/// One block of a merge. After a fault, its lists may hold any numbers.
template <class R>
class Mixture {
 public:
  Mixture(const MixUndeflated<R>& job, Index member)
      : merge_(job.merge),
        member_(member),
        b_(member / merge_.level.blocks),
        size_(merge_.level.rows_of(member % merge_.level.blocks)),
        work_(merge_.work_of(b_, member % merge_.level.blocks)),
        joined_(job.joined.member(member)),
        end_(joined_.cols),
        is_mixed_(joined_.rows) {
    if (size_ > 0) mark_mixed_rows();
    while (first_ < end_ && source_of(first_) != mixed) ++first_;
    while (first_ < end_ && source_of(end_ - 1) != mixed) --end_;
    for (Index j = first_; j < end_; ++j) {
      if (const Index row = source_of(j); row >= 0) is_mixed_[row] = true;
    }
  }

  void copy_ends(const Threads& threads) const {
    threads.for_each(joined_.cols - (end_ - first_), cost(joined_.rows, cycles_per_entry), [&](Index k) {
      const Index j = k < first_ ? k : k + end_ - first_;
      fill(joined_.columns(j, 1), R{0});
      const Index row = source_of(j);
      if (row < 0) return;
      const Index side = row / merge_.halves.order;
      copy_matrix(half(side).columns(row % merge_.halves.order, 1), rows_of(side, joined_).columns(j, 1));
    });
  }

  void multiply_middle(Stream& stream, Index side) const {
    const MatrixView<const R> vectors = half(side);
    const auto needed = is_mixed_.begin() + side * merge_.halves.order;
    Index top = 0;
    Index bottom = vectors.cols;
    while (top < bottom && !needed[top]) ++top;
    while (top < bottom && !needed[bottom - 1]) --bottom;
    if (first_ == end_) return;
    stream.run(
        Multiply<R>{plain(vectors.columns(top, bottom - top)),
                    plain(rows_of(side, merge_.mixing.member(member_)).block(top, first_, bottom - top, end_ - first_)),
                    rows_of(side, joined_).columns(first_, end_ - first_)});
  }

 private:
  static constexpr Index mixed = -1;
  static constexpr Index padding = -2;

  [[nodiscard]] Index bounded(Index row) const { return std::clamp<Index>(row, 0, size_ - 1); }

  void mark_mixed_rows() {
    const Deflation<R>& deflation = *work_.deflations;
    for (Index k = 0; k < lesser<Index>(deflation.active, size_); ++k)
      is_mixed_[bounded(work_.deflated.rows[k])] = true;
    for (Index k = 0; k < lesser<Index>(deflation.rotations, size_); ++k) {
      is_mixed_[bounded(work_.deflated.rotations[k].freed)] = true;
      is_mixed_[bounded(work_.deflated.rotations[k].kept)] = true;
    }
  }

  /// The row in which column j of the mixing matrix has a 1 and nothing else; or one of the two constants.
  [[nodiscard]] Index source_of(Index j) const {
    if (merge_.first_vector + j >= size_) return padding;
    const Index row = bounded(work_.deflated.rows[bounded(work_.positions[bounded(merge_.eigenvalue_of(b_, j))])]);
    return is_mixed_[row] ? mixed : row;
  }

  [[nodiscard]] MatrixView<R> rows_of(Index side, MatrixView<R> a) const {
    const Index top = side * merge_.halves.order;
    return a.block(top, 0, lesser(merge_.halves.order, a.rows - top), a.cols);
  }

  [[nodiscard]] MatrixView<const R> half(Index side) const {
    const Index order = rows_of(side, joined_).rows;
    return merge_.half_vectors.member(2 * member_ + side).block(0, 0, order, order);
  }

  const MergeBlocks<R>& merge_;
  Index member_;
  Index b_;
  Index size_;
  MergeWork<R> work_;
  MatrixView<R> joined_;
  Index first_ = 0;  // the columns of the product
  Index end_;
  std::vector<bool> is_mixed_;  // by row
};

template <class R>
void mix_undeflated(Stream& stream, const MixUndeflated<R>& job) {
  for (Index member = 0; member < job.joined.count; ++member) {
    const Mixture<R> mixture(job, member);
    mixture.copy_ends(processor_of(stream).threads);
    for (Index side = 0; side < 2 && side * job.merge.halves.order < job.joined.rows; ++side)
      mixture.multiply_middle(stream, side);
  }
}

}  // namespace

void provide_undeflated(Stream& stream) {
  for_each_real([&]<class R>() { stream.provide(mix_undeflated<R>); });
}

}  // namespace verla::detail::cpu
