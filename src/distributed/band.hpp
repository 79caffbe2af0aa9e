// The reduction to band form of tridiagonal/band_reduction.hpp, with blocks of columns dealt in turn to the ranks.
//
// The upper triangle is kept, so a panel is the adjoint of a block of rows, and every rank has a share of it. Each
// multiplies its own columns by V, and the products are summed to Z = A·V. With U = V·tᴴ, the matrix then loses
// [V, Z]·[(Z − U·Vᴴ·Z)·t, U]ᴴ, and a rank needs only its own rows of the right factor.
// The same strip of all ranks' columns makes a square on the diagonal. Those are kept whole, so that each tile takes
// plain products.
#pragma once

#include <algorithm>
#include <utility>

#include "distributed/dealt_rows.hpp"
#include "distributed/panel.hpp"
#include "distributed/panels.hpp"

namespace verla::detail::distributed {

template <class T>
class BandReducer {
 public:
  /// `a` is overwritten.
  BandReducer(Team& team, const DeviceMatrix<T>& a, const Panels<T>& panels)
      : team_(team),
        a_(a),
        panels_(panels),
        n_(a.rows.size),
        sizes_(team, n_),
        own_(a.cols.of(team.rank())),
        panel_(team, a.cols) {
    const Tuning& tuning = team.tuning();
    const Index height = padded_height(n_);
    const Index terms = 2 * sizes_.band_delay;
    memory_ = team.carve([&](Arena& arena) {
      Scratch& scratch = arena.device();
      const auto narrow = [&](Index rows, Index cols) {
        return tuning.gpu ? scratch.matrices<T>(rows, cols, 1) : scratch.matrices<T>(cols, rows, 1).transposed();
      };
      square_ = arena.mirror<T>(band_width, band_width);
      if (tuning.gpu) z_on_host_ = arena.host().array<T>(height, band_width);
      spare_ = arena.host().array<T>(team.spare_for(height * band_width));
      gatherer_ = RowGatherer<T>(arena, a.cols, band_width);
      identity_ = scratch.matrices<T>(band_width, band_width, 1);
      for (Left* left : {&left_, &earlier_left_}) left->memory = scratch.array<T>(height, terms);
      own_right_ = narrow(a.local.cols, terms);
      own_z_ = narrow(a.local.cols, band_width);
      overlaps_ = scratch.matrices<T>(terms, band_width, 1);
      inner_ = InnerProducts<T>(scratch, tuning, a.local.cols, terms, band_width);
    });
    team.on_device([&](Stream& stream) { stream.run(FillDiagonal<T>{identity_, {1}}); });
  }

  /// Every rank gets the band, in host memory.
  void run(const Band<T>& band) {
    std::fill_n(band.columns.data, band.columns.col_stride * band.columns.cols, T{});
    for (Index first = 0, pending = 0; first < n_; first += band_width) {
      const Index top = lesser(n_, first + band_width);
      team_.on_device([&](Stream& stream) { take_panel(stream, first, top, pending); });
      team_.broadcast(a_.cols.owner(first), square_.host.data, square_.bytes());
      if (top < n_) panel_.factor(top);
      keep(first, band);
      if (top == n_) break;

      const Index applied = pending == own_right_.cols ? std::exchange(pending, 0) : 0;
      if (pending == 0) {
        earlier_left_ = std::exchange(left_, {earlier_left_.memory, top, padded_height(n_ - top)});
      }
      v_ = left_.block(top, pending, n_ - top, band_width);
      gatherer_.run(team_, top, panel_.own_rows(top), v_);
      const MatrixView<T> whole_z = left_.block(left_.top, pending + band_width, left_.stride, band_width);
      const Mirror<T> z{column_major(team_.tuning().gpu ? z_on_host_ : whole_z.data, whole_z.rows, band_width),
                        whole_z};
      team_.on_device([&](Stream& stream) {
        stream.zero_bytes(z.device.data, z.bytes());
        update_and_multiply(stream, top, applied, rows_from(z.device, top - left_.top));
        subtract_pending(stream, top, pending, rows_from(z.device, top - left_.top));
        z.download(stream);
      });
      team_.sum(z.host.data, z.host.rows * band_width, spare_);
      finish_panel(top, pending, z);
      pending += 2 * Index{band_width};
    }
  }

 private:
  /// The left factor's rows from `top` on. They are packed, so that Z is summed in its place.
  struct Left {
    T* memory = nullptr;
    Index top = 0;
    Index stride = 0;

    [[nodiscard]] MatrixView<T> block(Index row, Index col, Index rows, Index cols) const {
      return column_major(memory, stride, col + cols).block(row - top, col, rows, cols);
    }
  };

  /// Updates the rows from `first` to `top`. Their owner's block of the diagonal goes to square_.
  void take_panel(Stream& stream, Index first, Index top, Index pending) const {
    const Index col = own_.before(first);
    const MatrixView<T> rows = a_.local.block(first, col, top - first, a_.local.cols - col);
    if (rows.empty()) return;
    if (pending > 0) {
      stream.run(Multiply<T>{plain(left_.block(first, 0, rows.rows, pending)),
                             adjoint(own_right_.block(col, 0, rows.cols, pending)), rows, -1, 1});
    }
    if (own_.has(first)) {
      copy(stream, rows.columns(0, rows.rows), square_.device.block(0, 0, rows.rows, rows.rows));
      square_.download(stream);
    }
    if (const MatrixView<T> panel = panel_.own_rows(top); !panel.empty())
      stream.run(Multiply<T>{adjoint(rows.columns(rows.cols - panel.rows, panel.rows)), plain(identity_), panel});
  }

  void keep(Index first, const Band<T>& band) const {
    const MatrixView<T> r = panel_.r().host;
    for (Index j = 0; j < band_width && first + j < n_; ++j) {
      for (Index i = j; i <= j + band_width && first + i < n_; ++i)
        band.columns(Band<T>::slack + i - j, first + j) = i < band_width ? square_.host(i, j) : r(i - band_width, j);
    }
  }

  /// Takes `applied` columns of the earlier left·rightᴴ from the rank's own columns, and adds their part of A·V to z,
  /// which is zero.
  void update_and_multiply(Stream& stream, Index top, Index applied, MatrixView<T> z) const {
    const Index square = sizes_.strip * team_.size();
    for (Index from = top, below = 0; from < n_; from = below) {
      below = lesser(n_, (from / square + 1) * square);
      const auto for_each_tile = [&](Index first, Index end, auto visit) {
        for (Index col = first; col < end; col += sizes_.tile_cols) {
          for (Index row = from; row < below; row += sizes_.tile_rows)
            visit(Tile{row, col, lesser(sizes_.tile_rows, below - row), lesser(sizes_.tile_cols, end - col)});
        }
      };
      for_each_tile(own_.before(from), own_.before(below), [&](Tile tile) { take_tile(stream, top, applied, tile); });
      const MatrixView<T> found =
          own_z_.block(own_.before(from), 0, own_.before(below) - own_.before(from), band_width);
      copy_rows(stream, own_, from, rows_from(z, from - top), found, Towards::whole);
      for_each_tile(own_.before(below), a_.local.cols, [&](Tile tile) {
        take_tile(stream, top, applied, tile);
        take_mirror_image(stream, top, tile, z);
      });
    }
  }

  /// Of the rank's part. It is used for all that it is needed for while it is in the cache.
  struct Tile {
    Index row;
    Index col;
    Index rows;
    Index cols;
  };

  void take_tile(Stream& stream, Index top, Index applied, Tile at) const {
    const MatrixView<T> tile = a_.local.block(at.row, at.col, at.rows, at.cols);
    if (applied > 0) {
      stream.run(Multiply<T>{plain(earlier_left_.block(at.row, 0, at.rows, applied)),
                             adjoint(own_right_.block(at.col, 0, at.cols, applied)), tile, -1, 1});
    }
    stream.run(Multiply<T>{adjoint(tile), plain(v_.block(at.row - top, 0, at.rows, band_width)),
                           own_z_.block(at.col, 0, at.cols, band_width), 1, at.row == top ? 0.0 : 1.0});
  }

  void take_mirror_image(Stream& stream, Index top, Tile at, MatrixView<T> z) const {
    // The CPU multiplies by so few rows without packing the other factor.
    const Index most_terms = team_.tuning().gpu ? sizes_.tile_cols : 64;
    for (Index col = at.col; col < at.col + at.cols; col += most_terms) {
      const Index terms = lesser(most_terms, at.col + at.cols - col);
      stream.run(Multiply<T>{plain(a_.local.block(at.row, col, at.rows, terms)),
                             plain(panel_.own_rows(0).block(col, 0, terms, band_width)),
                             z.block(at.row - top, 0, at.rows, band_width), 1, 1});
    }
  }

  void subtract_pending(Stream& stream, Index top, Index pending, MatrixView<T> z) const {
    const MatrixView<T> v = panel_.own_rows(top);
    if (pending == 0 || v.empty()) return;
    const MatrixView<T> overlaps = overlaps_.block(0, 0, pending, band_width);
    inner_.run(stream, own_right_.block(own_.before(top), 0, v.rows, pending), v, overlaps);
    stream.run(Multiply<T>{plain(left_.block(top, 0, n_ - top, pending)), plain(overlaps),
                           z.block(0, 0, n_ - top, band_width), -1, 1});
  }

  /// Appends the panel's columns to the right factor, and keeps its reflectors.
  void finish_panel(Index top, Index pending, const Mirror<T>& z) const {
    const MatrixView<T> own_v = panel_.own_rows(top);
    const MatrixView<T> own_z = rows_from(own_z_, own_.before(top));
    team_.on_device([&](Stream& stream) {
      z.upload(stream);
      copy_rows(stream, own_, top, rows_from(z.device, top - left_.top), own_z, Towards::own);
      inner_.run(stream, own_v, own_z, square_.device);
      square_.download(stream);
    });
    team_.sum(square_.host.data, Index{band_width} * band_width, spare_);
    // Whatever is not Hermitian in Vᴴ·Z would go back into the squares, and grow from panel to panel.
    for (Index j = 0; j < band_width; ++j) {
      for (Index i = j; i < band_width; ++i) {
        square_.host(i, j) = (square_.host(i, j) + conjugate(square_.host(j, i))) * Real<T>{0.5};
        square_.host(j, i) = conjugate(square_.host(i, j));
      }
    }
    team_.on_device([&](Stream& stream) {
      panels_.keep(stream, top - band_width, v_, panel_.tau());
      if (own_v.empty()) return;
      const auto right = [&](Index k) {
        return own_right_.block(own_.before(top), pending + k * band_width, own_v.rows, band_width);
      };
      square_.upload(stream);
      stream.run(Multiply<T>{plain(own_v), adjoint(panel_.t()), right(1)});
      stream.run(Multiply<T>{plain(right(1)), plain(square_.device), own_z, -1, 1});
      stream.run(Multiply<T>{plain(own_z), plain(panel_.t()), right(0)});
    });
  }

  Team& team_;
  const DeviceMatrix<T>& a_;
  const Panels<T>& panels_;
  Index n_;
  Sizes sizes_;
  Share own_;
  SharedPanel<T> panel_;
  Memory memory_;
  Mirror<T> square_;  // a block of the diagonal, and later Vᴴ·Z
  T* z_on_host_ = nullptr;
  T* spare_ = nullptr;
  RowGatherer<T> gatherer_;
  MatrixView<T> identity_;
  // The true matrix is the stored one less left·rightᴴ. Those called `own` have a row for each of the rank's columns.
  Left left_;
  Left earlier_left_;  // is applied while the next is begun
  MatrixView<T> own_right_;
  MatrixView<T> v_;  // the latest in left_
  MatrixView<T> own_z_;
  MatrixView<T> overlaps_;
  InnerProducts<T> inner_;
};

}  // namespace verla::detail::distributed
