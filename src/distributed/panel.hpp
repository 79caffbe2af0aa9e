// QR of a panel whose rows are dealt to the ranks, in blocks as high as it is wide.
//
// It is a level of TallPanel's TSQR. Each rank factors chunks of its own rows, and the rank that has the top factors
// the stack for all, since devices that round differently would not agree on its reflectors.
#pragma once

#include <optional>

#include "distributed/distribution.hpp"
#include "householder/blocked_qr.hpp"
#include "tridiagonal/band_jobs.hpp"

namespace verla::detail::distributed {

template <class T>
class SharedPanel {
 public:
  SharedPanel(Team& team, const Axis& rows)
      : team_(team),
        rows_(rows),
        own_(rows.of(team.rank())),
        chunk_rows_(team.any_tiny ? 2 * width : max_gpu_qr_column_bytes / Index{sizeof(T)}) {
    const Index most_chunks = rows.size / chunk_rows_ + team.size();
    memory_ = team.carve([&](Arena& arena) {
      Scratch& scratch = arena.device();
      const auto tall = [&](Index count) { return scratch.matrices<T>(count * width, width, 1); };
      starts_ = arena.host().array<Index>(team.size() + 1);
      message_ = arena.mirror<T>(width, (head + most_chunks) * width);
      padded_ = tall(1 + divide_up(own_.count(), width));
      own_stack_ = tall(1 + divide_up(own_.count(), chunk_rows_));
      own_factors_ = tall(own_stack_.rows / width);
      stack_ = tall(1 + most_chunks);
      stacked_.emplace(scratch, team.tuning(), stack_.rows, width, 1);
    });
    team.on_device([&](Stream& stream) { stream.run(FillDiagonal<T>{padded_, {0}}); });
  }

  /// The rank's rows from `top` on: of the panel before `factor`, and then of V. Later panels start lower.
  [[nodiscard]] MatrixView<T> own_rows(Index top) const {
    return padded_.block(width + own_.before(top), 0, own_.count() - own_.before(top), width);
  }

  /// As FactorPanel. All ranks get r, t and τ.
  void factor(Index top) {
    const int root = rows_.owner(top);
    const Index below = lesser(rows_.size, top + width);
    count_chunks(below);
    const Index own = starts_[team_.rank() + 1] - starts_[team_.rank()];
    const Mirror<T> all = squares(0, starts_[team_.size()]);
    const Mirror<T> sent = squares(starts_[team_.rank()], own);

    // The rows just above a rank's own stand in for the top, which the jobs only copy.
    const ChunkedPanel<T> chunks{padded_.block(own_.before(below), 0, width + own_rows(below).rows, width), chunk_rows_,
                                 own_stack_.block(0, 0, (1 + own) * width, width), own_factors_};
    team_.on_device([&](Stream& stream) {
      if (own == 0) return;
      stream.run(FactorChunks<T>{chunks});
      copy(stream, tall_squares(chunks.stack, 1, own), wide_squares(sent.device));
      sent.download(stream);
    });
    team_.gather(message_.host.data, [&](int rank) { return starts_[rank] * width * width * Index{sizeof(T)}; });

    const MatrixView<T> top_rows = padded_.block(width + own_.before(top), 0, width, width);
    if (team_.rank() == root) team_.on_device([&](Stream& stream) { factor_stack(stream, top_rows, all); });
    team_.broadcast(root, all.host.data, all.bytes());
    team_.on_device([&](Stream& stream) {
      all.upload(stream);
      if (own > 0) {
        copy(stream, wide_squares(sent.device), tall_squares(chunks.stack, 1, own));
        stream.run(ExpandChunks<T>{chunks});
      }
      if (team_.rank() == root) copy(stream, stack_.block(0, 0, width, width), top_rows);
    });
  }

  [[nodiscard]] Mirror<T> r() const { return squares(0, 1); }
  [[nodiscard]] MatrixView<T> t() const { return squares(1, 1).device; }
  [[nodiscard]] VectorView<T> tau() const { return squares(2, 1).device.column(0); }

 private:
  static constexpr Index width = band_width;
  static constexpr Index head = 3;  // squares for r, t and τ

  /// The message has its squares side by side, so that a run of them is contiguous.
  [[nodiscard]] Mirror<T> squares(Index first, Index count) const {
    return {message_.host.columns(first * width, count * width), message_.device.columns(first * width, count * width)};
  }

  // Squares as a batch.
  static MatrixView<T> wide_squares(MatrixView<T> a) { return column_major(a.data, width, width, a.cols / width); }
  static MatrixView<T> tall_squares(MatrixView<T> a, Index first, Index count) {
    return {a.data + first * width, width, width, 1, a.col_stride, count, width};
  }

  void count_chunks(Index below) {
    starts_[0] = head;
    for (int rank = 0; rank < team_.size(); ++rank) {
      const Share share = rows_.of(rank);
      starts_[rank + 1] = starts_[rank] + divide_up(share.count() - share.before(below), chunk_rows_);
    }
  }

  /// A chunk with fewer rows than columns must come last. At the head of one of the stack's own chunks, the rows that
  /// pad it would be pivots, and would keep a part of the reflectors.
  void factor_stack(Stream& stream, MatrixView<T> top_rows, const Mirror<T>& all) const {
    const Index end = starts_[team_.size()];
    const Index cut = starts_[rows_.owner(rows_.size - 1) + 1];
    const auto for_each_run = [&](auto visit) {
      visit(wide_squares(squares(cut, end - cut).device), tall_squares(stack_, 1, end - cut));
      visit(wide_squares(squares(head, cut - head).device), tall_squares(stack_, 1 + end - cut, cut - head));
    };
    all.upload(stream);
    copy(stream, top_rows, stack_.block(0, 0, width, width));
    for_each_run([&](MatrixView<T> sent, MatrixView<T> stacked) { copy(stream, sent, stacked); });
    stacked_->factor(stream, stack_.block(0, 0, (1 + end - head) * width, width), r().device, tau(), t());
    for_each_run([&](MatrixView<T> sent, MatrixView<T> stacked) { copy(stream, stacked, sent); });
    all.download(stream);
  }

  Team& team_;
  Axis rows_;
  Share own_;
  Index chunk_rows_;
  Memory memory_;
  Index* starts_ = nullptr;  // of each rank's squares in the message
  Mirror<T> message_;        // the head, and a triangle for each chunk
  MatrixView<T> padded_;     // a spare block, the rank's rows, and zeros to fill their last block
  MatrixView<T> own_stack_;
  MatrixView<T> own_factors_;
  MatrixView<T> stack_;
  std::optional<TallPanel<T>> stacked_;
};

}  // namespace verla::detail::distributed
