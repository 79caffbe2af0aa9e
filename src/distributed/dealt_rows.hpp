// Narrow matrices whose rows are dealt in turn to the ranks, in blocks.
#pragma once

#include "distributed/distribution.hpp"

namespace verla::detail::distributed {

enum class Towards : std::uint8_t { whole, own };

/// Copies the rows of a share from `top` on, where a block starts, between their places in `whole` and `own`. Both
/// start at `top`, and `own` has as many rows as are wanted.
template <class T>
void copy_rows(Stream& stream, const Share& share, Index top, MatrixView<T> whole, MatrixView<T> own, Towards end) {
  const auto pair = [&](Index row, Index rows, Index count) {
    if (rows == 0 || count == 0) return;
    const auto batch = [&](MatrixView<T> a, Index first, Index apart) {
      return MatrixView<T>{&a(first, 0), rows, a.cols, a.row_stride, a.col_stride, count, apart * a.row_stride};
    };
    const MatrixView<T> spread = batch(whole, share.global(share.before(top) + row) - top, share.period);
    const MatrixView<T> packed = batch(own, row, share.block);
    end == Towards::own ? copy(stream, spread, packed) : copy(stream, packed, spread);
  };
  const Index blocks = own.rows / share.block;
  pair(0, share.block, blocks);
  pair(blocks * share.block, own.rows % share.block, 1);
}

template <class T>
class RowGatherer {
 public:
  RowGatherer() = default;
  RowGatherer(Arena& arena, const Axis& rows, Index cols)
      : rows_(rows), starts_(arena.host().array<Index>(rows.parts + 1)), message_(arena.mirror<T>(rows.size, cols)) {}

  /// Gives all ranks the rows from `top` on. Each has its own in `own`.
  void run(Team& team, Index top, MatrixView<T> own, MatrixView<T> whole) const {
    starts_[0] = 0;
    for (int rank = 0; rank < team.size(); ++rank)
      starts_[rank + 1] = starts_[rank] + rows_.of(rank).count() - rows_.of(rank).before(top);
    const auto part_of = [&](int rank) {
      const auto in = [&](MatrixView<T> all) {
        return column_major(all.data + starts_[rank] * whole.cols, starts_[rank + 1] - starts_[rank], whole.cols);
      };
      return Mirror<T>{in(message_.host), in(message_.device)};
    };
    team.on_device([&](Stream& stream) {
      copy(stream, own, part_of(team.rank()).device);
      part_of(team.rank()).download(stream);
    });
    team.gather(message_.host.data, [&](int rank) { return starts_[rank] * whole.cols * Index{sizeof(T)}; });
    team.on_device([&](Stream& stream) {
      message_.packed(whole.rows, whole.cols).upload(stream);
      for (int rank = 0; rank < team.size(); ++rank)
        copy_rows(stream, rows_.of(rank), top, whole, part_of(rank).device, Towards::whole);
    });
  }

 private:
  Axis rows_{};
  Index* starts_ = nullptr;  // the rows that earlier ranks have
  Mirror<T> message_;
};

}  // namespace verla::detail::distributed
