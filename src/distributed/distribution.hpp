// Which rank has which entries of a matrix.
#pragma once

#include "distributed/team.hpp"

namespace verla::detail::distributed {

/// The indices from 0 to size − 1 that lie in a run of `block` which starts at origin + k·period, for some k ≥ 0.
struct Share {
  Index size;
  Index origin;
  Index block;
  Index period;

  /// How many come before an index. For one of the share, that is its local number.
  [[nodiscard]] Index before(Index index) const { return since_origin(index) - since_origin(0); }
  [[nodiscard]] Index count() const { return before(size); }
  [[nodiscard]] bool has(Index index) const { return index >= origin && (index - origin) % period < block; }

  [[nodiscard]] Index global(Index local) const {
    local += since_origin(0);
    return origin + local / block * period + local % block;
  }

 private:
  [[nodiscard]] Index since_origin(Index index) const {
    return index <= origin ? 0 : (index - origin) / period * block + lesser(block, (index - origin) % period);
  }
};

/// How the rows, or the columns, are dealt in blocks to `parts`: in turn, or in even runs.
struct Axis {
  Index size;
  Index block;
  int parts = 1;
  int step = 1;  ///< A rank is in part rank / step % parts.
  int first = 0;
  Index offset = 0;
  Index blocks_in_runs = 0;  ///< If not zero, so many blocks go in one run to each part.

  static Axis whole(Index size) { return {size, greater(size, Index{1})}; }

  [[nodiscard]] int part_of(int rank) const { return rank / step % parts; }
  [[nodiscard]] Index first_block_of_run(int part) const { return blocks_in_runs * part / parts; }

  /// Where blocks go to all ranks in turn, from the first.
  [[nodiscard]] int owner(Index index) const { return static_cast<int>(index / block % parts); }

  [[nodiscard]] Share of(int rank) const {
    const int part = part_of(rank);
    if (blocks_in_runs == 0) return {size, (part + parts - first) % parts * block - offset, block, block * parts};
    const Index start = first_block_of_run(part);
    return {size, start * block, (first_block_of_run(part + 1) - start) * block, blocks_in_runs * block};
  }
};

/// A matrix, and this rank's part of it.
template <class T>
struct Scattered {
  Axis rows;
  Axis cols;
  MatrixView<T> local;

  [[nodiscard]] Scattered transposed() const { return {cols, rows, local.transposed()}; }

  /// Of a matrix whose columns are dealt in turn.
  [[nodiscard]] Scattered columns(int rank, Index first, Index count) const {
    Axis part = cols;
    part.size = count;
    part.offset += first;
    return {rows, part, local.columns(cols.of(rank).before(first), part.of(rank).count())};
  }

  template <std::same_as<const T> Const>
  operator Scattered<Const>() const {
    return {rows, cols, local};
  }
};

/// A part that has no entries may have any empty view.
template <class T>
Scattered<T> scattered(const Team& team, const mpi::Layout& layout, MatrixView<T> local = {}) {
  const Axis rows{layout.rows,      layout.row_block, team.rows, team.column_major ? 1 : team.cols,
                  layout.first_row, layout.row_offset};
  const Axis cols{layout.cols,      layout.col_block, team.cols, team.column_major ? team.rows : 1,
                  layout.first_col, layout.col_offset};
  local.rows = rows.of(team.rank()).count();
  local.cols = cols.of(team.rank()).count();
  return {rows, cols, local};
}

/// Calls visit(entry, i, j) for this rank's entries, with their indices in the whole.
template <class T, class Visit>
void for_each_own(const Team& team, const Scattered<T>& a, Visit visit) {
  const Share rows = a.rows.of(team.rank());
  const Share cols = a.cols.of(team.rank());
  for (Index col = 0; col < a.local.cols; ++col) {
    const Index j = cols.global(col);
    for (Index row = 0; row < a.local.rows;) {
      Index i = rows.global(row);
      const Index end = lesser(a.local.rows, row + rows.block - (i - rows.origin) % rows.period);
      for (; row < end; ++row, ++i) visit(a.local(row, col), i, j);
    }
  }
}

/// A Scattered matrix with its own memory on the device. Making one is collective.
template <class T>
struct DeviceMatrix : Scattered<T> {
  Memory memory;

  DeviceMatrix() = default;
  DeviceMatrix(Team& team, const Axis& down, const Axis& across) : Scattered<T>{down, across, {}} {
    memory = team.carve([&](Arena& arena) {
      this->local = arena.device().matrices<T>(down.of(team.rank()).count(), across.of(team.rank()).count(), 1);
    });
  }

  /// With whole columns on a rank.
  DeviceMatrix(Team& team, Index height, Index width, Index block)
      : DeviceMatrix(team, Axis::whole(height), Axis{width, block, team.size()}) {}

  /// For the owner of the block that starts at `column`: its rows from `top` on.
  [[nodiscard]] MatrixView<T> panel(Index top, Index column) const {
    const Index block = this->cols.block;
    return this->local.block(top, column / block / this->cols.parts * block, this->local.rows - top,
                             lesser(block, this->cols.size - column));
  }
};

/// A DeviceMatrix as the host sees it: the same memory, or from a GPU a copy. Making one is collective.
template <class T>
class HostImage : public Scattered<T> {
 public:
  HostImage(Team& team, const DeviceMatrix<T>& a) : Scattered<T>(a), team_(team), device_(a.local) {
    if (!team.any_gpu) return;
    memory_ = team.carve([&](Arena& arena) {
      if (team.tuning().gpu) this->local.data = arena.host().array<T>(device_.col_stride, device_.cols);
    });
  }

  const HostImage& download() const {
    team_.on_device([&](Stream& stream) { Mirror<T>{this->local, device_}.download(stream); });
    return *this;
  }
  void upload() const {
    team_.on_device([&](Stream& stream) { Mirror<T>{this->local, device_}.upload(stream); });
  }

 private:
  Team& team_;
  MatrixView<T> device_;
  Memory memory_;
};

template <class T>
void copy(Stream& stream, MatrixView<T> from, MatrixView<T> to) {
  if (!to.empty()) stream.run(CopyStrided{raw(from), raw(to)});
}

}  // namespace verla::detail::distributed
