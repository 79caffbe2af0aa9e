// The reduction to band form of tridiagonal/band_reduction.hpp, with the panels dealt in turn to the ranks.
//
// The owner factors a panel and broadcasts it. Each rank multiplies its own columns by X, and the products are summed.
// The same strip of all ranks' columns makes a square on the diagonal. Those squares are kept whole, and of the rest
// only the lower triangle, so each tile takes plain products.
#pragma once

#include <algorithm>
#include <optional>

#include "distributed/distribution.hpp"
#include "distributed/tuning.hpp"
#include "householder/blocked_qr.hpp"

namespace verla::detail::distributed {

template <class T>
class BandReducer {
 public:
  /// `a` receives the reflectors, with zeros above them.
  BandReducer(Team& team, const DeviceMatrix<T>& a, VectorView<T> tau)
      : team_(team), a_(a), tau_(tau), n_(a.rows.size), sizes_(team, n_), own_(a.cols.of(team.rank())) {
    const Tuning& tuning = team.tuning();
    const Index height = n_ + band_width;
    memory_ = team.carve([&](Arena& arena) {
      Scratch& scratch = arena.device();
      const auto narrow = [&](Index rows, Index cols) {
        return tuning.gpu ? scratch.matrices<T>(rows, cols, 1) : scratch.matrices<T>(cols, rows, 1).transposed();
      };
      message_ = arena.mirror<T>(Message::head + height, band_width);
      y_ = arena.mirror<T>(height, band_width);
      spare_ = arena.host().array<T>(team.spare_for(height * band_width));
      left_ = scratch.matrices<T>(n_, 2 * sizes_.band_delay, 1);
      x_ = scratch.matrices<T>(n_, band_width, 1);
      turned_x_ = tuning.gpu ? x_ : narrow(n_, band_width);
      own_right_ = narrow(a.local.cols, left_.cols);
      own_x_ = scratch.matrices<T>(a.local.cols, band_width, 1);
      own_y_ = narrow(a.local.cols, band_width);
      overlaps_ = scratch.matrices<T>(2 * left_.cols, band_width, 1);
      panel_.emplace(scratch, tuning, height, band_width, 1);
      inner_ = InnerProducts<T>(scratch, tuning, n_, left_.cols, band_width);
    });
  }

  /// Every rank gets the band, in host memory.
  void run(const Band<T>& band) {
    std::fill_n(band.columns.data, band.columns.col_stride * band.columns.cols, T{});
    for (Index first = 0, pending = 0; first < n_; first += band_width) {
      const Index top = lesser(n_, first + band_width);
      const Mirror<T> message = message_.packed(Message::head + padded(n_ - top), band_width);
      const bool owns = a_.owner(first) == team_.rank();
      if (owns) {
        team_.on_device([&](Stream& stream) {
          factor_panel(stream, first, pending, {message.device});
          message.download(stream);
        });
      }
      team_.broadcast(a_.owner(first), message.host.data, message.bytes());
      keep({message.host}, first, band);
      if (top == n_) break;

      const Index applied = pending == left_.cols ? pending : 0;
      const Mirror<T> y = y_.packed(padded(n_ - top), band_width);
      team_.on_device([&](Stream& stream) {
        if (!owns) message.upload(stream);
        update_and_multiply(stream, top, applied, {message.device}, y);
        y.download(stream);
      });
      team_.sum(y.host.data, y.host.rows * band_width, spare_);
      pending -= applied;
      team_.on_device([&](Stream& stream) {
        y.upload(stream);
        finish_panel(stream, top, pending, {message.device}, y.device);
      });
      pending += 2 * Index{band_width};
    }
  }

 private:
  /// What the owner of a panel tells the others.
  struct Message {
    static constexpr Index head = Index{4} * band_width;

    MatrixView<T> all;

    [[nodiscard]] MatrixView<T> square(Index k) const { return all.block(k * band_width, 0, band_width, band_width); }
    [[nodiscard]] MatrixView<T> diagonal() const { return square(0); }
    [[nodiscard]] MatrixView<T> r() const { return square(1); }
    [[nodiscard]] MatrixView<T> t() const { return square(2); }
    [[nodiscard]] VectorView<T> tau() const { return all.column(0).slice(Index{3} * band_width, band_width); }
    [[nodiscard]] MatrixView<T> v(Index rows) const { return all.block(head, 0, rows, band_width); }
  };

  /// Whole cache lines, and no fewer rows than a panel has columns.
  static Index padded(Index rows) { return greater<Index>(band_width, divide_up(rows, 16) * 16); }

  static void copy(Stream& stream, MatrixView<const T> from, MatrixView<T> to) {
    if (!to.empty()) stream.run(CopyStrided{raw(from), raw(to)});
  }

  /// Calls visit(rows of `whole`, rows of `own`) for the local columns first..end − 1, where `whole` starts at row
  /// `top`. The full blocks come as one batch.
  template <class Visit>
  void for_own_rows(MatrixView<T> whole, Index top, MatrixView<T> own, Index first, Index end, Visit visit) const {
    const Index blocks = (end - first) / band_width;
    const auto pair = [&](Index local, Index rows, Index count) {
      if (rows == 0 || count == 0) return;
      visit(
          MatrixView<T>{&whole(own_.global(local) - top, 0), rows, whole.cols, 1, whole.col_stride, count, own_.period},
          MatrixView<T>{&own(local, 0), rows, whole.cols, own.row_stride, own.col_stride, count,
                        band_width * own.row_stride});
    };
    pair(first, band_width, blocks);
    pair(first + blocks * band_width, (end - first) % band_width, 1);
  }

  void take_own_rows(Stream& stream, MatrixView<T> whole, Index top, MatrixView<T> own) const {
    for_own_rows(whole, top, own, own_.before(top), own.rows,
                 [&](MatrixView<T> from, MatrixView<T> to) { copy(stream, from, to); });
  }

  void factor_panel(Stream& stream, Index first, Index pending, const Message& message) const {
    const MatrixView<T> panel = a_.panel(first, first);
    const Index rest = panel.rows - panel.cols;
    if (pending > 0) {
      stream.run(Multiply<T>{plain(left_.block(first, 0, panel.rows, pending)),
                             adjoint(own_right_.block(own_.before(first), 0, panel.cols, pending)), panel, -1, 1});
    }
    copy(stream, panel.block(0, 0, panel.cols, panel.cols), message.diagonal().block(0, 0, panel.cols, panel.cols));
    if (rest == 0) return;
    if (rest < band_width) stream.run(FillDiagonal<T>{message.v(band_width), {0}});
    copy(stream, rows_from(panel, band_width), message.v(rest));
    panel_->factor(stream, message.v(greater<Index>(rest, band_width)), message.r(), message.tau(), message.t());
    copy(stream, message.v(rest), rows_from(panel, band_width));
    const Index above = first / sizes_.reflectors * sizes_.reflectors;
    stream.run(FillDiagonal<T>{a_.panel(above, first).block(0, 0, first + band_width - above, band_width), {0}});
  }

  void keep(const Message& message, Index first, const Band<T>& band) const {
    for (Index j = 0; j < band_width && first + j < n_; ++j) {
      for (Index i = j; i <= j + band_width && first + i < n_; ++i) {
        band.columns(Band<T>::slack + i - j, first + j) =
            i < band_width ? message.diagonal()(i, j) : message.r()(i - band_width, j);
      }
    }
  }

  /// Takes `applied` columns of left·rightᴴ from the rank's own columns, and sets y to their part of A·X. It goes
  /// from the last square to the first, so that a square's own columns are the first to write their rows of y.
  void update_and_multiply(Stream& stream, Index top, Index applied, const Message& message,
                           const Mirror<T>& sum) const {
    const MatrixView<T> y = sum.device.block(0, 0, n_ - top, band_width);
    stream.run(Multiply<T>{plain(message.v(y.rows)), plain(message.t()), rows_from(x_, top)});
    if (turned_x_.data != x_.data) copy(stream, rows_from(x_, top), rows_from(turned_x_, top));
    take_own_rows(stream, rows_from(x_, top), top, own_x_);
    stream.zero_bytes(y.data, sum.bytes());

    // The CPU multiplies by so few rows without packing the other factor.
    const Index most_terms = team_.tuning().gpu ? sizes_.tile_cols : 64;
    const Index square = sizes_.strip * team_.size();
    for (Index k = divide_up(n_, square) - 1; k >= top / square; --k) {
      const Index from = greater(top, k * square);
      const Index below = lesser(n_, (k + 1) * square);
      // A tile is used for all that it is needed for while it is in the cache.
      const auto take_tiles = [&](Index first, Index end, bool has_mirror) {
        for (Index col = first; col < end; col += sizes_.tile_cols) {
          for (Index row = from; row < below; row += sizes_.tile_rows) {
            const MatrixView<T> tile =
                a_.local.block(row, col, lesser(sizes_.tile_rows, below - row), lesser(sizes_.tile_cols, end - col));
            if (applied > 0) {
              stream.run(Multiply<T>{plain(left_.block(row, 0, tile.rows, applied)),
                                     adjoint(own_right_.block(col, 0, tile.cols, applied)), tile, -1, 1});
            }
            stream.run(Multiply<T>{adjoint(tile), plain(turned_x_.block(row, 0, tile.rows, band_width)),
                                   own_y_.block(col, 0, tile.cols, band_width), 1,
                                   below == n_ && row == from ? 0.0 : 1.0});
            for (Index done = 0; has_mirror && done < tile.cols; done += most_terms) {
              const Index terms = lesser(most_terms, tile.cols - done);
              stream.run(Multiply<T>{plain(tile.columns(done, terms)),
                                     plain(own_x_.block(col + done, 0, terms, band_width)),
                                     y.block(row - top, 0, tile.rows, band_width), 1, 1});
            }
          }
        }
      };
      take_tiles(own_.before(from), own_.before(below), false);
      for_own_rows(y, top, own_y_, own_.before(from), own_.before(below),
                   [&](MatrixView<T> to, MatrixView<T> found) { copy(stream, found, to); });
      take_tiles(own_.before(top), own_.before(from), true);
    }
  }

  /// W = A·X − ½·V·(Xᴴ·A·X), where A is what is stored less what is pending.
  void finish_panel(Stream& stream, Index top, Index pending, const Message& message, MatrixView<T> y) const {
    const MatrixView<T> v = message.v(n_ - top);
    const MatrixView<T> w = y.block(0, 0, v.rows, band_width);
    const MatrixView<T> x = rows_from(x_, top);
    const auto square = [&](Index row) { return overlaps_.block(row, 0, band_width, band_width); };
    if (pending > 0) {  // right is left with each V and its W exchanged
      const MatrixView<T> left = left_.block(top, 0, v.rows, pending);
      inner_.run(stream, left, x, overlaps_.block(pending, 0, pending, band_width));
      for (Index row = 0; row < pending; row += band_width)
        copy(stream, square(pending + (row ^ band_width)), square(row));
      stream.run(Multiply<T>{plain(left), plain(overlaps_.block(0, 0, pending, band_width)), w, -1, 1});
    }
    inner_.run(stream, x, w, square(0));
    stream.run(Multiply<T>{plain(v), plain(square(0)), w, -0.5, 1});
    copy(stream, as_columns(message.tau()), as_columns(tau_.slice(top - band_width, band_width)));
    copy(stream, v, left_.block(top, pending, v.rows, band_width));
    copy(stream, w, left_.block(top, pending + band_width, v.rows, band_width));
    take_own_rows(stream, w, top, own_right_.columns(pending, band_width));
    take_own_rows(stream, v, top, own_right_.columns(pending + band_width, band_width));
  }

  Team& team_;
  const DeviceMatrix<T>& a_;
  VectorView<T> tau_;
  Index n_;
  Sizes sizes_;
  Share own_;
  Memory memory_;
  Mirror<T> message_;
  Mirror<T> y_;
  T* spare_ = nullptr;
  // The true matrix is the stored one less left·rightᴴ. Those called `own` have a row for each of the rank's columns.
  MatrixView<T> left_;
  MatrixView<T> own_right_;
  MatrixView<T> x_;
  MatrixView<T> turned_x_;  // by rows on the CPU, which then packs it in place of the strip
  MatrixView<T> own_x_;
  MatrixView<T> own_y_;
  MatrixView<T> overlaps_;
  std::optional<TallPanel<T>> panel_;
  InnerProducts<T> inner_;
};

}  // namespace verla::detail::distributed
