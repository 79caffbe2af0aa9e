// Cholesky's method and triangular solves, with blocks of whole columns dealt in turn to the ranks. Each block of L is
// broadcast, and each rank applies it to its own columns.
#pragma once

#include <optional>

#include "blas/triangular_solve.hpp"
#include "cholesky/stages.hpp"
#include "distributed/distribution.hpp"
#include "householder/reflectors.hpp"

namespace verla::detail::distributed {

/// Gives all ranks `to`, which is packed, with the rows from `top` on of the block of columns that starts at `first`.
template <class T>
void broadcast_panel(Team& team, const DeviceMatrix<T>& a, Index top, Index first, const Mirror<T>& to) {
  const bool owns = a.cols.owner(first) == team.rank();
  team.on_device([&](Stream& stream) {
    if (!owns) return;
    copy(stream, a.panel(top, first), to.device);
    to.download(stream);
  });
  team.broadcast(a.cols.owner(first), to.host.data, to.bytes());
  if (!owns) team.on_device([&](Stream& stream) { to.upload(stream); });
}

/// Replaces the lower triangle with L, and may change the upper. Returns the first pivot that is not positive, or −1.
template <class T>
Index factor_in_place(Team& team, const DeviceMatrix<T>& a) {
  const Index n = a.rows.size;
  const Index block = a.cols.block;
  Mirror<T> buffer;
  Mirror<Index> breakdown;
  std::optional<CholeskyWork> work;
  const Memory memory = team.carve([&](Arena& arena) {
    buffer = arena.mirror<T>(n, block);
    work.emplace(arena.device(), team.tuning(), block, 1);
    breakdown = {column_major(arena.host().array<Index>(1), 1, 1), column_major(work->breakdowns, 1, 1)};
  });
  Index failed = n;
  for (Index first = 0; first < n; first += block) {
    const Index next = lesser(n, first + block);
    if (a.cols.owner(first) == team.rank()) {
      breakdown.host(0, 0) = 0;
      team.on_device([&](Stream& stream) {
        const MatrixView<T> panel = a.panel(first, first);
        const MatrixView<T> square = panel.block(0, 0, panel.cols, panel.cols);
        factor_cholesky(stream, stream.tuning, square, *work);
        breakdown.download(stream);
        // conj(L₁₁)·L₂₁ᵀ = A₂₁ᵀ
        solve_triangular<T>(stream, Triangle::lower, {square, is_complex<T>}, false,
                            rows_from(panel, panel.cols).transposed());
      });
      if (breakdown.host(0, 0) > 0) failed = lesser(failed, first + breakdown.host(0, 0) - 1);
    }
    if (next == n) break;
    const Mirror<T> below = buffer.packed(n - next, block);
    broadcast_panel(team, a, next, first, below);
    team.on_device([&](Stream& stream) {
      for (Index column = next; column < n; column += block) {
        if (a.cols.owner(column) != team.rank()) continue;
        const MatrixView<T> own = a.panel(column, column);
        const MatrixView<T> l = rows_from(below.device, column - next);
        stream.run(Multiply<T>{plain(l), adjoint(l.block(0, 0, own.cols, block)), own, -1, 1});
      }
    });
  }
  team.agree();
  failed = -team.most(-failed);
  return failed < n ? failed : -1;
}

/// c = L⁻¹·c or c = L⁻ᴴ·c, for whole columns on the device. A rank may have none.
template <class T>
void divide_by(Team& team, const DeviceMatrix<T>& l, bool by_adjoint, MatrixView<T> c) {
  const Index n = l.rows.size;
  Mirror<T> buffer;
  const Memory memory = team.carve([&](Arena& arena) { buffer = arena.mirror<T>(n, l.cols.block); });
  for_each_block(by_adjoint ? Apply::q : Apply::q_adjoint, n, l.cols.block, [&](Index first, Index width) {
    const Mirror<T> panel = buffer.packed(n - first, width);
    broadcast_panel(team, l, first, first, panel);
    if (c.empty()) return;
    team.on_device([&](Stream& stream) {
      const MatrixView<T> square = panel.device.block(0, 0, width, width);
      const MatrixView<T> below = rows_from(panel.device, width);
      const MatrixView<T> own = c.block(first, 0, width, c.cols);
      const MatrixView<T> later = rows_from(c, first + width);
      if (by_adjoint) {
        if (below.rows > 0) stream.run(Multiply<T>{adjoint(below), plain(later), own, -1, 1});
        solve_triangular<T>(stream, Triangle::upper, adjoint(square), false, own);
      } else {
        solve_triangular<T>(stream, Triangle::lower, plain(square), false, own);
        if (below.rows > 0) stream.run(Multiply<T>{plain(below), plain(own), later, -1, 1});
      }
    });
  });
}

}  // namespace verla::detail::distributed
